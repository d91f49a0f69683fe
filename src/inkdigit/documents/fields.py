"""A form's fields, and what each type of field may hold."""

import re
from fractions import Fraction
from typing import Annotated, Literal

import msgspec

from inkdigit.documents.contents import Content, Parsed
from inkdigit.documents.values import quantity
from inkdigit.documents.writing import Writing

FieldType = Literal["number", "integer", "digits", "decimal", "date", "time", "tick"]
Count = Annotated[int, msgspec.Meta(ge=1)]

MISFIT = 0.02  # People put something else in a field about this often.
FILLER = 0.1  # Against `MISFIT`, this makes a filler likely and leaves it in doubt.
NO_NUMBER = 0.25  # Words or a scrawl are likelier than that, since they are so many.
_DAY, _MONTH, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])", r"(1[6-9]|20)?\d\d"
_ORDERS = (
    (_DAY, _MONTH, _YEAR), (_MONTH, _DAY, _YEAR), (_YEAR, _MONTH, _DAY),
    (_DAY, _MONTH), (_MONTH, _DAY), (_MONTH, _YEAR),
)  # fmt: skip
# A date or time in a row of boxes has no marks.
PATTERNS = {
    "date": "|".join([*("[-./]".join(order) for order in _ORDERS), r"\d{6}|\d{8}"]),
    "time": r"([01]?\d|2[0-4])([:.]?[0-5]\d([:.][0-5]\d)?)?",
    "digits": r"\d+",
    "integer": r"-?(\d+|[1-9]\d{0,2}([.,]\d{3})+)",
}
NOUNS = {"digits": "digits alone", "integer": "a whole number", "decimal": "a number"}


class Field(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of a template's `fields`. In a block, each cell has a copy under its own name."""

    box: tuple[float, float, float, float]
    type: FieldType = "number"
    min: float | None = None
    max: float | None = None
    length: Count | None = None
    decimals: Annotated[int, msgspec.Meta(ge=0)] | None = None
    rows: Count | None = None
    columns: Count | None = None
    name: str = ""
    place: tuple[int, int] = (0, 0)  # Its row and column in its block.

    @property
    def is_quantity(self) -> bool:
        return self.type not in ("digits", "date", "time")

    @property
    def reason(self) -> str:
        return "its type"

    def decimal_mark(self, text: str, usual: str = "") -> str:
        """The type may say what a mark before three digits means."""
        own = re.sub(r"[^.,]", "", text)[-1:]
        return own if self.type == "decimal" else usual

    def value(self, text: str) -> Fraction | None:
        if self.type == "integer" and re.fullmatch(PATTERNS["integer"], text):
            text = re.sub("[.,]", "", text)
        found = quantity(text, self.decimal_mark(text), padded=True)
        return None if found is None else found.value

    def without_fillers(self, writing: Writing) -> Writing:
        """Where no fraction may stand, a dot before the digits most likely fills an empty place."""
        if self.type not in ("integer", "digits"):
            return writing
        chances, details = dict(writing.chances), dict(writing.details)
        for content, chance in writing.chances.items():
            if re.fullmatch(r"\.\d+", content.text):
                bare = content._replace(text=content.text[1:])
                details.setdefault(bare, Parsed(bare, bare.text, "a dot"))
                chances[bare] = chances.get(bare, 0) + FILLER * chance
                chances[content] *= 1 - FILLER
        return writing._replace(chances=chances, details=details)

    def prior(self, content: Content) -> float:
        if not content.text:
            return NO_NUMBER if content.kind in ("words", "scrawl") else 1.0
        return MISFIT if self.misfit(content.text) else 1.0

    def objection(self, writing: Writing, content: Content) -> str:
        if content.kind == "words":
            return f"It holds words, such as {writing.transcript}."
        return self.misfit(content.text) if content.text else ""

    def misfit(self, text: str) -> str:
        """Why this number does not suit the field, or nothing."""
        pattern, value = PATTERNS.get(self.type), self.value(text)
        if not (re.fullmatch(pattern, text) if pattern else value is not None):
            return f"It is not {NOUNS.get(self.type, f'a {self.type}')}."
        if self.length is not None and len(text) != self.length:
            return f"It does not have {self.length} digits."
        if self.decimals is not None and len(re.sub(r".*[.,]|^[^.,]*$", "", text)) != self.decimals:
            return f"It does not have {self.decimals} decimals."
        if value is not None and self.min is not None and float(value) < self.min:
            return f"It is less than {self.min:g}."
        if value is not None and self.max is not None and float(value) > self.max:
            return f"It is more than {self.max:g}."
        return ""
