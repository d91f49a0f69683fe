"""What a scene's lines say.

Some characters here only tell the writer what to draw. `label` gives the text to be read.
"""

import re
import string
from collections.abc import Sequence
from typing import Literal, NamedTuple

from inkdigit.reading.alphabet import CURRENCIES, FRACTIONS, SCRAWL
from inkdigit.training.readers.scenes.rng import Rng

RAISED_POINT = "·"
RAISED = "^"  # The rest of the word is small and high: cents, or an ordinal's ending.
STACKED = "÷"  # The digits before it stand over those after it.
THIN_SPACE = "`"  # A gap that does not divide a number.
LONG_DASH = "—"
VOID = "\\"  # A long diagonal through an empty place.
BULLET, TRIANGLE, STAR = "•△☆"  # Fillers and scorers' signs. Each is read as an asterisk.

DIGITS = "1" + string.digits  # A 1 is the hardest to tell from rules and letters.
VOWELS, CONSONANTS = "aaeeeiioouy", "bcddfgghhklmnnnpqrrsssttvwz"
UNITS = [
    "g",
    "kg",
    "kg",
    "mg",
    "ml",
    "ml",
    "mL",
    "L",
    "cm",
    "cm",
    "mm",
    "m",
    "km",
    "h",
    "min",
    "s",
    "lb",
    "oz",
    "°C",
    "°F",
    "°",
    "%",
    "%",
    "%",
    "€",
    "€",
    "$",
    "F",
    "pts",
    "x",
]
ORDINALS = ["st", "nd", "rd", "th", "er", "e", "ème"]
PREFIXES = ("Rs", "Rs.", "Rs`", "No.", "n°", "N°", "#", "+", "+", "<", ">", "=", "×", "*", "p.")
ENDINGS = ((".", 9), (".-", 4), ("-", 3), ("=", 4), (LONG_DASH, 2), (",", 2), ("/-", 4), (")", 2))
DIGIT_LIKE = (
    "I", "Il", "II", "III", "IV", "It", "Is", "In", "Ils", "l'on", "l'a", "il", "y", "a", "à",
    "o", "of", "so", "go", "lo", "le", "la", "les", "los", "OS", "SO", "ZOO", "BIS",
    "is", "qu'il", "j'y", "gg", "St",
)  # fmt: skip
UNLIKE_DIGITS = "ABCEFHKMNPRVWXYkmnwx"  # Alone, the other letters may well be digits.
LABELS = (*UNLIKE_DIGITS, *"AABBBCDEGT")  # Of rows and samples.
STAND_INS = (
    "tr",
    "Tr",
    "nil",
    "Nil",
    "abs",
    "Ab",
    "NA",
    "n/a",
    "ND",
    "no",
    "ok",
    "do",
    "yes",
    "nd",
)

Decoration = Literal["", "struck", "circled", "underlined", "overwritten", "boxed"]


class Word(NamedTuple):
    text: str
    decoration: Decoration = ""

    @property
    def label(self) -> str:
        if self.decoration == "struck":
            return SCRAWL
        text = re.sub(r"\^(?=\d)", ".", self.text)
        return text.translate(_AS_READ)


_UNACCENTED = str.maketrans("àäçéèêöü", "aaceeeou")  # The alphabet has no accented capitals.
_AS_READ = str.maketrans(
    RAISED_POINT + STACKED + LONG_DASH + VOID + BULLET + TRIANGLE + STAR,
    "./-/***",
    RAISED + THIN_SPACE,
)


def digits(rng: Rng, count: int) -> str:
    chosen = rng.choices(DIGITS, k=count)
    if count > 2 and rng.chance(0.15):
        zeros = rng.randrange(1, count)
        chosen[-zeros:] = "0" * zeros
    if count > 1 and rng.chance(
        0.15
    ):  # Runs of one digit, and of 1 above all, are easy to miscount.
        index = rng.randrange(count - 1)
        chosen[index : index + 2] = rng.choice((chosen[index], "1")) * 2
    return "".join(chosen)


def number(rng: Rng) -> str:
    def some(*counts: int) -> str:
        return digits(rng, rng.choice(counts))

    point = rng.weighted(((".", 6), (",", 3), (RAISED_POINT, 3)))
    room = THIN_SPACE * rng.chance(0.2)
    match rng.weighted(
        (
            ("whole", 44), ("year", 7), ("decimal", 18), ("thousands", 9), ("date", 4),
            ("list", 7), ("time", 2), ("range", 3), ("leading", 2.5), ("fraction", 2.5),
            ("cents", 3.5), ("stacked", 2.2),
        )
    ):  # fmt: skip
        case "year":
            return str(rng.randint(rng.choice((1000, 1800, 1950)), 2099))
        case "decimal":
            return some(1, 1, 1, 2, 2, 3, 4) + point + room + some(1, 1, 2, 2, 2, 3)
        case "thousands":
            mark = rng.choice((".", ".", ",", THIN_SPACE, THIN_SPACE))
            whole = mark.join(
                [some(1, 2, 2, 3), *(some(3) for _ in range(rng.choice((1, 1, 1, 2))))]
            )
            return whole + (("," if mark == "." else ".") + some(2)) * rng.chance(0.12)
        case "date":
            parts = [some(1, 2, 2), some(1, 2, 2), some(2, 2, 4)]
            return (room + rng.choice("///-.") + room).join(parts[:: rng.choice((1, 1, 1, -1))])
        case "list":
            count = rng.choice((2, 2, 2, 3, 4, 5))
            return (room + "/" + room).join(some(1, 2, 2, 3, 3, 3) for _ in range(count))
        case "time":
            return some(1, 2) + ":" + some(2)
        case "range":
            return some(1, 2, 3, 4) + "-" + some(1, 2, 3, 4)
        case "leading":
            return point + some(1, 2, 2, 3)
        case "fraction":
            return some(0, 1, 1, 1, 2, 2) + rng.choice(FRACTIONS + "½")
        case "cents":
            return some(1, 2, 3) + RAISED + some(2)
        case "stacked":
            text = some(1, 1, 2) + STACKED + some(1, 2, 2)
            return {"1÷2": "½", "1÷4": "¼", "3÷4": "¾"}.get(text, text)
    return some(1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 9)


def value(rng: Rng) -> list[Word]:
    """A number with whatever people write on and around one."""
    text = number(rng)
    words: list[Word] = []
    match rng.weighted(
        (
            ("bare", 58), ("ending", 14), ("minus", 5), ("currency", 5), ("prefix", 4),
            ("unit", 11), ("brackets", 2), ("sum", 3), ("tick", 1.2), ("code", 0.8),
        )
    ):  # fmt: skip
        case "ending":
            text += rng.weighted(ENDINGS)
        case "minus":
            text = "-" + rng.choice(("", "", "", THIN_SPACE, rng.choice(CURRENCIES))) + text
        case "currency":
            text = rng.choice(CURRENCIES + "$$") + THIN_SPACE * rng.chance(0.2) + text
        case "prefix":
            text = rng.choice(PREFIXES) + text
        case "unit" if rng.chance(0.3):
            words = [Word(rng.choice((*UNITS, "l")))]
        case "unit":
            text += rng.choice((*UNITS, "g", "g", "g", "kg"))
        case "brackets":
            text = f"({text})"
        case "sum":
            text = (
                digits(rng, rng.randint(1, 3))
                + rng.choice("++××==h")
                + digits(rng, rng.randint(1, 2))
            )
        case "tick":
            words = [Word("✓")]
        case "code":
            text = "".join(rng.sample((text[:1].strip("·") or "3", rng.choice(UNLIKE_DIGITS)), 2))
    decorations: Sequence[tuple[Decoration, float]] = (
        ("", 86), ("underlined", 6), ("circled", 6 * (len(text) < 4)), ("overwritten", 1),
        ("boxed", 12 * text.isdecimal()),
    )  # fmt: skip
    words.insert(0, Word(text, rng.weighted(decorations)))
    if rng.chance(0.045):
        mistake = Word(digits(rng, rng.randint(1, 4)), "struck")
        words.insert(rng.choice((0, 0, len(words))), mistake)
    return words


def word(rng: Rng, known: Sequence[str]) -> str:
    if known and rng.chance(0.9):
        text = rng.choice(known)
    else:
        start = rng.randrange(2)
        text = "".join(
            rng.choice((VOWELS, CONSONANTS)[(start + i) % 2]) for i in range(rng.randint(2, 8))
        )
    return rng.weighted(((text, 14), (_capitals(text[0]) + text[1:], 5), (_capitals(text), 1)))


def _capitals(text: str) -> str:
    return text.translate(_UNACCENTED).upper()


def prose(rng: Rng, known: Sequence[str], count: int, numbers: float = 0.2) -> list[Word]:
    """`numbers` is the share of the words that are numbers."""
    capitals, words = rng.chance(0.1), []
    for _ in range(count):
        if not rng.chance(numbers):
            text = word(rng, known)
            text = _capitals(text) if capitals else text
            if rng.chance(0.06):  # Words that look most like numbers.
                text = rng.choice(DIGIT_LIKE)
            if rng.chance(0.05):
                text += rng.choice("-'_/") + rng.choice(
                    (word(rng, known), word(rng, known), digits(rng, 4))
                )
        elif rng.chance(0.1):
            text = (
                digits(rng, rng.choice((1, 1, 2))) + RAISED * rng.chance(0.6) + rng.choice(ORDINALS)
            )
        else:
            text = rng.choice(
                (number(rng), digits(rng, rng.randint(1, 2)), str(rng.randint(1000, 2099)))
            )
        brackets = 5 if text[-1].isdecimal() else 1.5  # Beside digits, one is much like a 1.
        form = rng.weighted(
            (("{}", 76), ("{},", 9), ("{}.", 6), ("{}:", 2), ('"{}"', 1),
             ("({}", brackets / 2), ("{})", brackets), ("({})", brackets), ("{}).", brackets / 2),
             ("{};", 0.5), ("{}!", 0.5), ("{}?", 0.5), ("{} -", 0.7), ("{} &", 0.3))
        )  # fmt: skip
        struck = rng.chance(0.015)
        words += [Word(part, "struck" if struck else "") for part in form.format(text).split()]
    return words


def entry(rng: Rng, known: Sequence[str]) -> list[Word]:
    """What is written on a form's dotted line: a number, a year, a date or references."""
    references = "/".join(
        digits(rng, rng.choice((2, 2, 3, 3, 3))) for _ in range(rng.randint(2, 5))
    )
    text = rng.choice((number(rng), str(rng.randint(rng.choice((1900, 1990)), 2039)), references))
    initials = rng.choice(("", "", ".")).join(
        rng.choices(string.ascii_uppercase, k=rng.randint(2, 3))
    )
    return [
        Word(text),
        *[Word(rng.choice((initials, initials, word(rng, known))))] * rng.chance(0.15),
    ]


def prompt(rng: Rng, known: Sequence[str]) -> tuple[str, bool, str]:
    """What is printed beside an entry, whether it comes first, and the space between the two."""
    label = word(rng, known) + rng.choice(("", ":", ":", ".", " No."))
    return rng.weighted(
        (
            ((label, True, " "), 6),
            ((rng.choice(("19", "20", "Rs.", *CURRENCIES)), True, ""), 1),
            (("/" + rng.choice(("5", "10", "20", "50", "100")), False, ""), 1),
            ((rng.choice((*UNITS, label)), False, " "), 2),
        )
    )


def cell(rng: Rng, known: Sequence[str]) -> list[Word]:
    """What is written in a table's cell: a score, a count, a measurement or a stand-in for one."""
    whole = digits(rng, rng.choice((1, 1, 1, 2, 2, 2, 3)))
    point = rng.weighted(((".", 4), (",", 4), (RAISED_POINT, 3)))
    room = THIN_SPACE * rng.chance(0.2)
    match rng.weighted(
        (
            ("whole", 37), ("decimal", 25), ("leading", 6), ("half", 6), ("padded", 3),
            ("filler", 8), ("code", 4), ("word", 4), ("value", 6), ("corrected", 3),
            ("per cent", 2),
        )
    ):  # fmt: skip
        case "decimal":
            return [Word(whole + point + room + digits(rng, rng.choice((1, 1, 2, 2, 3))))]
        case "leading":
            return [Word(rng.choice((".", RAISED_POINT, RAISED_POINT)) + room + digits(rng, 2))]
        case "half":
            return [Word(whole[: rng.choice((0, 1, 1, 1, 1, 2))] + rng.choice("½½½½½½¼¾"))]
        case "per cent":
            return [Word(whole[:2] + "%")]
        case "padded":  # One dot or dash before a number is a point or a minus sign.
            filler = rng.choice((BULLET, BULLET, "*", "-"))
            return [Word(filler * rng.randint(1 + (filler != "*"), 3) + whole[: rng.randrange(3)])]
        case "filler":
            signs = ("-", LONG_DASH, VOID, VOID, '"', '"', "×", "✓", TRIANGLE, STAR, SCRAWL)
            return [Word(rng.choice(signs))]
        case "code":
            return [Word("".join(rng.sample((whole[:2], rng.choice(LABELS)), 2)))]
        case "word":
            return [
                Word(
                    rng.choice((word(rng, known)[:5] + "r", *rng.choices(STAND_INS + LABELS, k=2)))
                )
            ]
        case "value":
            return value(rng)
        case "corrected":
            decimals = rng.choice((0, 0, 1, 2))
            wrong, right = (
                digits(rng, len(whole)) + (point + digits(rng, decimals)) * bool(decimals)
                for _ in range(2)
            )
            return rng.sample((Word(wrong, "struck"), Word(right)), rng.choice((1, 2, 2)))
    return [Word(whole, rng.weighted((("", 92), ("circled", 4), ("overwritten", 4))))]


def line(rng: Rng, known: Sequence[str]) -> list[Word]:
    match rng.weighted(
        (
            ("digit", 13), ("value", 46), ("values", 9), ("digits", 4.5), ("prose", 18),
            ("labelled", 5), ("word", 2.5), ("filler", 2.5),
        )
    ):  # fmt: skip
        case "digit":
            return [Word(rng.choice(DIGITS), "circled" if rng.chance(0.05) else "")]
        case "values":
            return [each for _ in range(rng.randint(2, 4)) for each in value(rng)]
        case "digits":
            return [Word(rng.choice(DIGITS)) for _ in range(rng.randint(2, 6))]
        case "prose":
            return prose(rng, known, rng.randint(2, 6))
        case "labelled":
            parts = [[Word(word(rng, known) + rng.choice(("", "", ":", ".")))], value(rng)]
            return [each for part in parts[:: rng.choice((1, 1, -1))] for each in part]
        case "word":
            return [Word(rng.choice((word(rng, known) + "e", rng.choice(UNLIKE_DIGITS))))]
        case "filler" if rng.chance(0.3):
            return [Word(digits(rng, rng.randint(1, 4)), "struck")]
        case "filler":
            return [
                Word(
                    rng.choice(
                        (SCRAWL, SCRAWL, "✓", '"', '"', "-", LONG_DASH, VOID, "×", "=", "?", "+")
                    )
                )
            ]
    return value(rng)
