"""What reading a picture gives."""

from typing import Any, Literal, NamedTuple

import msgspec

from inkdigit.pictures.ink import Grey

Box = tuple[int, int, int, int]  # left, top, right, bottom, in the picture's upright pixels
Status = Literal["ok", "review", "empty", "error"]


class Guess(msgspec.Struct, frozen=True):
    text: str
    confidence: float


class Digit(msgspec.Struct, frozen=True):
    """One digit of a number, with the next likeliest digits as `runners_up`."""

    text: str
    confidence: float
    box: Box
    runners_up: list[Guess]


class Number(msgspec.Struct, frozen=True):
    """One number. What is written against it, such as a unit, is in `before` and `after`."""

    text: str  # Its digits, with any points, commas, minus signs, slashes, colons and fractions.
    confidence: float
    box: Box
    digits: list[Digit]
    status: Literal["ok", "review"] = "review"
    before: str = ""  # What is written against it: a currency sign, a bracket, a word.
    after: str = ""  # A unit, a per cent sign, an ending.


class Line(msgspec.Struct, frozen=True):
    """The numbers of one line, from the left."""

    text: str
    confidence: float
    box: Box
    numbers: list[Number]


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    """One picture or page. Each confidence estimates the chance that its text is exactly right."""

    file: str = ""
    page: int = 1
    text: str = ""
    confidence: float = 0.0
    status: Status
    message: str = ""
    width: int = 0
    height: int = 0
    rotation: int = 0  # Degrees anticlockwise that would set the writing upright.
    lines: list[Line] = []

    @property
    def numbers(self) -> list[Number]:
        return [number for line in self.lines for number in line.numbers]

    @property
    def digits(self) -> list[Digit]:
        return [digit for number in self.numbers for digit in number.digits]

    def to_dict(self) -> dict[str, Any]:
        """The reading as `--format jsonl` writes it."""
        return dict(msgspec.to_builtins(self))

    def __repr__(self) -> str:
        return f"<Reading {self.text!r}, {self.status}, confidence {self.confidence:.2f}>"


class DigitView(NamedTuple):
    text: str
    image: Grey  # In MNIST form.
    probabilities: dict[str, float]


class Readings(list[Reading]):
    """The pages of a document, or the pictures in a folder."""

    @property
    def text(self) -> str:
        return "\n".join(reading.text for reading in self)
