"""The value of a number's text, where it has only one."""

import re
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

MOST_DIGITS = 15  # A spreadsheet rounds any more.
QUARTERS = {"¼": 1, "½": 2, "¾": 3}
_PLAIN = re.compile(r"(-?)(\d*)(?:([.,])(\d+)|([¼½¾]))?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")


class Quantity(NamedTuple):
    value: Fraction
    decimals: int


def decimal_mark(texts: Iterable[str]) -> str:
    """The mark of those numbers that leave no doubt of it, or nothing if there are none."""
    plain = (_PLAIN.fullmatch(text) for text in texts if not _GROUPED.fullmatch(text))
    marks = Counter(found[3] for found in plain if found and found[3])
    return max(marks, key=marks.__getitem__, default="")


def quantity(text: str, mark: str = "", padded: bool = False) -> Quantity | None:
    """None for a date, a code or a number that may have two values.

    `mark` is the writer's decimal mark, if it is known. Only if `padded` may zeros lead.
    """
    if grouped := _GROUPED.fullmatch(text):
        separator, is_single = grouped[1], len(re.findall("[.,]", text)) == 1
        if is_single and separator == "," and not mark:
            return None
        if not is_single or separator != (mark or "."):
            if is_single and not padded:  # The writer's other mark may also be a slip of the pen.
                return None
            text = text.replace(separator, "")
    found = _PLAIN.fullmatch(text)
    if not found or not any(found.groups()[1:]):
        return None
    sign, whole, _, decimals, fraction = found.groups("")
    if (re.match(r"0\d", whole) and not padded) or len(whole + decimals) > MOST_DIGITS:
        return None
    value = Fraction(f"0{whole}.{decimals}0") + Fraction(QUARTERS.get(fraction, 0), 4)
    return Quantity(-value if sign else value, len(decimals))
