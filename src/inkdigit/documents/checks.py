"""A template's checks: sums, differences and products that are compared. None is ever executed."""

import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

COMPARISONS: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "==": operator.eq, "=": operator.eq, "!=": operator.ne,
    "<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt,
}  # fmt: skip
DEEPEST = 20  # Brackets within brackets.
MOST_FACTORS = 20  # In one product. This bounds the size of its value.
_TOKEN = re.compile(r"[0-9]{1,20}\.?[0-9]{0,20}(?!\w)|\.[0-9]{1,20}|\w+|[=!<>]=|\S")


class Sum(NamedTuple):
    terms: list[list["Sum | Fraction | str"]]  # Each is a product of sums, constants and fields.

    def value(self, fields: Mapping[str, Fraction]) -> Fraction:
        def of(factor: Sum | Fraction | str) -> Fraction:
            if isinstance(factor, Sum):
                return factor.value(fields)
            return fields[factor] if isinstance(factor, str) else factor

        return sum((math.prod(map(of, term), start=Fraction(1)) for term in self.terms), Fraction())


class Check(NamedTuple):
    text: str
    sides: list[Sum]
    comparisons: list[str]  # Between each side and the next.
    names: list[str]

    @property
    def is_equation(self) -> bool:
        return any(COMPARISONS[each] is operator.eq for each in self.comparisons)

    def holds(self, fields: Mapping[str, Fraction]) -> bool:
        values = [side.value(fields) for side in self.sides]
        pairs = zip(self.comparisons, values, values[1:], strict=False)
        return all(COMPARISONS[comparison](left, right) for comparison, left, right in pairs)


def parse_check(text: str, names: Collection[str]) -> Check:
    """`names` are the fields that it may use. Raises ValueError with the cause."""
    tokens = ["", *reversed(_TOKEN.findall(text))]  # The next one is last.
    used: dict[str, None] = {}

    def unexpected() -> ValueError:
        return ValueError(f"{tokens[-1]} is out of place" if tokens[-1] else "it ends too soon")

    def factor(depth: int) -> Sum | Fraction | str:
        if tokens[-1] in names:
            used[tokens[-1]] = None
            return tokens.pop()
        if re.fullmatch(r"[0-9]{1,20}\.?[0-9]*|\.[0-9]+", tokens[-1]):
            return Fraction(tokens.pop())
        if re.match(r"\w", tokens[-1]):
            raise ValueError(f"{tokens[-1]} is not a field that holds a number")
        if tokens[-1] != "(" or depth == DEEPEST:
            raise unexpected()
        tokens.pop()
        inner = total(depth + 1)
        if tokens[-1] != ")":
            raise unexpected()
        tokens.pop()
        return inner

    def total(depth: int) -> Sum:
        terms: list[list[Sum | Fraction | str]] = []
        while not terms or tokens[-1] in ("+", "-"):
            is_negative = tokens[-1] in ("+", "-") and tokens.pop() == "-"
            terms.append([*[Fraction(-1)] * is_negative, factor(depth)])
            while tokens[-1] in ("*", "×") and len(terms[-1]) < MOST_FACTORS:
                tokens.pop()
                terms[-1].append(factor(depth))
        return Sum(terms)

    sides, comparisons = [total(0)], []
    while tokens[-1] in COMPARISONS:
        comparisons.append(tokens.pop())
        sides.append(total(0))
    if tokens[-1]:
        raise unexpected()
    if not comparisons:
        raise ValueError("it compares nothing, so add == or the like")
    return Check(" ".join(text.split()), sides, comparisons, list(used))
