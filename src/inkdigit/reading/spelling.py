"""Pick the numbers out of a line's text, and say what stands around each."""

import re
from typing import NamedTuple

from inkdigit.reading.alphabet import CURRENCIES, FRACTIONS

_NUMBER = re.compile(
    rf"""
    # A minus sign starts a word. A space may follow it only at a line's start or after a colon.
    (?: (?<![^ (=:]) (?P<minus>-) (?:(?<=^-)\ |(?<=[:=]\ -)\ )? (?P<currency>[{CURRENCIES}])? )?
    (?P<body>
        (?: (?<![^-+ (=<>{CURRENCIES}]) [.,] )?  # After a letter, a point is a full stop.
        (?: \d+ (?:[.,:/-]\d+)* [{FRACTIONS}]? | [{FRACTIONS}] )
    )
    """,
    re.VERBOSE,
)
UNITS = "g kg mg ml mL l L cm mm m km h min s lb oz"
AFFIXES = frozenset(f"{UNITS} st nd rd th er ème Rs No x".split()) - {
    "l",
    "s",
}  # Those are 1 and 5.
_SIGN = rf"[-+=×<>#%°{CURRENCIES}]"
_BEFORE = re.compile(rf"(?:(?<![^ ])(?:{_SIGN}+|Rs\.?) |[^\d ]*)$")
_AFTER = re.compile(rf"[^\d ]+| (?:[%°{CURRENCIES}][CF]?|{UNITS.replace(' ', '|')})(?![^ ])|")
NEARBY = 12  # Characters. What stands further from a number has no bearing on it.


class Spelled(NamedTuple):
    text: str
    places: tuple[int, ...]  # Where each of its characters is in the line's text.
    before: str
    after: str

    @property
    def loose_sign(self) -> str:
        """A sign that `text` leaves out although it may change the value."""
        if self.before[-1:] in ("<", ">") or self.before == "-":
            return self.before[-1]
        return "-" if self.after == "-" else ""


def with_points(number: str) -> str:
    """7,5 and 7.5 are one value. A comma before three digits stays, for it may mark thousands."""
    return re.sub(r",(?=(\d\d?|\d{4,})$)", ".", number) if "," in number else number


def numbers_in(text: str) -> list[Spelled]:
    found = []
    for match in _NUMBER.finditer(text):
        start, end = match.span("body")
        places = (*([match.start()] if match["minus"] else ()), *range(start, end))
        before = _BEFORE.search(text, max(0, match.start() - NEARBY), match.start())
        after = _AFTER.match(text, end)
        sign = (before[0].strip() if before else "") + (match["currency"] or "")
        spelled = "".join(text[place] for place in places)
        found.append(Spelled(spelled, places, sign, after[0].strip() if after else ""))
    return found
