"""What a cell's writing amounts to: a number, words, a filler, a scrawl or nothing."""

import functools
import re
from typing import Literal, NamedTuple

from inkdigit.reading.alphabet import FRACTIONS, SCRAWL
from inkdigit.reading.spelling import AFFIXES, numbers_in, with_points

# A letter or two after a whole number make a code, such as 3B, unless they are one of these.
MEASURES = "l s V mV kV mA Hz kHz MHz ms us ns nm ft in ha Pa kPa hPa W kW"
UNITS = AFFIXES | set(MEASURES.split())
LONGEST_UNIT = 3  # Letters. After a decimal fraction, any so few are a unit.
SEVERAL = "It holds more than one number."
_LETTERS = re.compile(rf"[^\W\d_{FRACTIONS}]+")
_SPACED = re.compile(rf"(?<=[\d.,:/-]) +(?=[\d.,:/{FRACTIONS}])|(?<=\d) +(?=- ?\d)")
_DECIMAL = re.compile(r"(?<![^ ])\d*[.,]\d+")
_MEANT = re.compile(r"""[✓?]|^["']+$""")  # A tick, a query and a ditto mark say something.


class Content(NamedTuple):
    kind: Literal["number", "numbers", "words", "filler", "scrawl", "nothing"]
    text: str = ""  # Of the numbers, with a point for a decimal comma.


NOTHING, WORDS = Content("nothing"), Content("words")


class Parsed(NamedTuple):
    content: Content
    text: str = ""  # As it is written.
    beside: str = ""  # The unit or currency sign that the text leaves out.
    doubt: str = ""  # Why a person should look, however clear the writing is.
    spaced: bool = False  # A gap within the number was closed.


@functools.lru_cache(4096)
def parsed(written: str) -> Parsed:
    written = written.strip()
    closed = written if len(_DECIMAL.findall(written)) > 1 else _SPACED.sub("", written)
    numbers, letters = numbers_in(closed), _LETTERS.findall(closed)
    if not numbers:
        if SCRAWL in written and not letters:
            return Parsed(Content("scrawl"))
        is_words = letters or _MEANT.search(written)
        return Parsed(WORDS if is_words else Content("filler") if written else NOTHING)
    if len(numbers) > 1:
        several = Content("numbers", " ".join(each.text for each in numbers_in(written)))
        return Parsed(WORDS) if letters else Parsed(several, several.text, doubt=SEVERAL)
    (number,) = numbers
    follows = bool(letters) and closed.find(letters[0]) > number.places[-1]
    is_unit = len(letters) == 1 and (
        (follows and letters[0] in UNITS)
        or (follows and not number.text.isdecimal() and len(letters[0]) <= LONGEST_UNIT)
        or letters[0] in ("Rs", "No")
    )
    if letters and not is_unit:
        return Parsed(WORDS)
    doubt = ""
    if number.loose_sign:
        doubt = f"The {number.loose_sign} beside it may change its value."
    elif SCRAWL in closed:
        doubt = "Something beside it is struck out."
    beside = "".join(letters) or (number.before + number.after).strip(f".,:-_/'\"{SCRAWL}")
    return Parsed(
        Content("number", with_points(number.text)), number.text, beside, doubt, closed != written
    )
