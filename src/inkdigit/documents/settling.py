"""Let a form's checks choose among its doubtful fields' candidates, and flag those that fail."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction

from msgspec import UNSET

from inkdigit.documents.checks import Check
from inkdigit.documents.contents import Content
from inkdigit.documents.fields import Field
from inkdigit.documents.results import Cell
from inkdigit.documents.verdicts import CLEAR, Verdict
from inkdigit.documents.writing import likeliest

# How much less likely the writing is if the check fails. People add up wrongly one time in ten or
# so, and then in one of several ways.
FAILING = 0.02
RIVAL = 0.003  # A candidate with under this share of the best one's chance is not tried.
MOST_RIVALS = 16  # They are tried alone and in pairs.


def settled(
    check: Check, fields: Mapping[str, Field], verdicts: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    """New verdicts for the check's fields, by Bayes's rule. A clear one keeps its reading."""
    own = {name: verdicts[name] for name in check.names}
    values = {name: _value(fields[name], verdict.content.text) for name, verdict in own.items()}
    if None in values.values():
        return {}
    rivals = sorted(
        (
            (odds, name, content, value)
            for name, verdict in own.items()
            for content, chance in verdict.chances.items()
            if content != verdict.content
            and (odds := chance / verdict.chance) > RIVAL
            and (value := _value(fields[name], content.text)) is not None
        ),
        reverse=True,
    )[:MOST_RIVALS]
    pairs = (pair for pair in itertools.combinations(rivals, 2) if pair[0][1] != pair[1][1])
    weights: dict[tuple[str, Content], float] = defaultdict(float)
    tried = total = 0.0
    for changes in ((), *([rival] for rival in rivals), *pairs):
        trial = {name: value or Fraction() for name, value in values.items()}
        trial |= {name: value for _, name, _, value in changes}
        prior = math.prod(odds for odds, *_ in changes)
        weight = prior * (1 if check.holds(trial) else FAILING)
        tried, total = tried + prior, total + weight
        chosen = {name: content for _, name, content, _ in changes}
        for name, verdict in own.items():
            weights[name, chosen.get(name, verdict.content)] += weight
    # What was not tried is taken to fail an equation, and to pass any looser check.
    every = 1 / max(1e-300, math.prod(verdict.chance for verdict in own.values()))
    untried = max(0, every - tried) * (FAILING if check.is_equation else 1)
    return {
        name: _revised(
            verdict,
            {
                content: (weights[name, content] + untried * chance) / (total + untried)
                for content, chance in verdict.chances.items()
            },
            check,
        )
        for name, verdict in own.items()
    }


def _revised(verdict: Verdict, chances: dict[Content, float], check: Check) -> Verdict:
    best = likeliest(chances)
    if best == verdict.content:
        return verdict._replace(chances=chances)
    if verdict.writing.chances[verdict.content] > CLEAR:
        return verdict
    return verdict._replace(chances=chances, content=best, settled_by=f"the check {_brief(check)}")


def failures(
    checks: Iterable[Check], fields: Mapping[str, Field], cells: Mapping[str, Cell]
) -> Iterator[tuple[Check, str]]:
    """The checks that do not hold, each with what to say."""
    for check in checks:
        values = {name: _value(fields[name], cells[name].text) for name in check.names}
        known = {name: value for name, value in values.items() if value is not None}
        if unknown := [name for name in values if name not in known]:
            yield check, f"The check {_brief(check)} needs a number in {unknown[0]}."
        elif not check.holds(known):
            sides = (side.value(known) for side in check.sides)
            shown = (f"{Decimal(side.numerator) / side.denominator:.10g}" for side in sides)
            yield check, f"The check {_brief(check)} fails, with {' and '.join(shown)}."


def flagged(cells: Mapping[str, Cell], failed: Iterable[tuple[Check, str]]) -> dict[str, Cell]:
    """Mark a failed check's doubtful fields. With none, the writer or any field may be wrong."""
    marked = dict(cells)
    for check, message in failed:
        has_doubtful = any(cells[name].status == "review" for name in check.names)
        for name in check.names:
            cell = cells[name]
            is_suspect = not has_doubtful or cell.status == "review" or cell.confidence < CLEAR
            if is_suspect and cell.first_reading is UNSET:
                marked[name] = marked[name].flagged(message)
    return marked


def _value(field: Field, text: str) -> Fraction | None:
    return field.value(text) if text else Fraction()


def _brief(check: Check) -> str:
    words = check.text.split()
    return check.text if len(words) < 12 else " ".join([*words[:3], "...", *words[-3:]])
