"""Turn a recogniser's probabilities for each frame into ranked texts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from inkdigit.model.file import Floats

BEAM = 12  # Texts that are followed at once.
# A text this unlikely beside the best is not tried. A pattern may need far less likely ones.
UNLIKELY, UNLIKELY_IN_PATTERN = 2e-3, 1e-6


class Candidate(NamedTuple):
    text: str
    probability: float
    frames: tuple[int, ...]  # Where each character was written.


def best_path(probabilities: Floats, alphabet: Sequence[str]) -> tuple[str, list[int]]:
    """The text of each frame's likeliest character, with the frames that wrote it."""
    path = [0, *probabilities.argmax(1).tolist()]
    frames = [frame for frame, index in enumerate(path[1:]) if index and index != path[frame]]
    return "".join(alphabet[path[frame + 1]] for frame in frames), frames


def ranked(
    probabilities: Floats, alphabet: Sequence[str], pattern: str | None = None, run: str = ""
) -> list[Candidate]:
    """The likeliest texts, by a prefix beam search (Hannun et al. 2014).

    `probabilities` is [frames, characters], with the blank first. Only texts that wholly match the
    regular expression `pattern` are given. Their probabilities are not raised to add up to 1.
    The character `run` is written once however often it is repeated.
    """
    allowed = None if pattern is None else regex.compile(pattern).fullmatch
    unlikely, width = (UNLIKELY_IN_PATTERN, 3 * BEAM) if allowed else (UNLIKELY, BEAM)
    options: dict[int, list[tuple[float, str]]] = defaultdict(list)
    frames, classes = np.nonzero(probabilities[:, 1:] > unlikely)
    chances = probabilities[frames, classes + 1].tolist()
    for frame, index, chance in zip(frames.tolist(), classes.tolist(), chances, strict=True):
        options[frame].append((chance, alphabet[index + 1]))
    # The likeliest texts, each with its probability and the part of that which ends in a blank.
    beam = [(1.0, 1.0, "")]
    written: dict[str, tuple[float, tuple[int, ...]]] = {"": (1.0, ())}  # Its likeliest frames.
    for frame, blank in enumerate(probabilities[:, 0].tolist()):
        if frame not in options:
            beam = [(total * blank, total * blank, text) for total, _, text in beam]
            continue
        closed = {text: total * blank for total, _, text in beam}
        totals = closed.copy()
        for chance, character in options[frame]:
            for total, ended, text in beam:
                if total * chance < unlikely * beam[0][0]:
                    break
                if text.endswith(character):  # Only after a blank is it a second one.
                    ended *= character != run
                    totals[text] += (total - ended) * chance
                    total = ended
                longer, gained = text + character, total * chance
                if gained and (not allowed or allowed(longer, partial=True)):
                    totals[longer] = totals.get(longer, 0.0) + gained
                    if gained > written.get(longer, (0.0,))[0]:
                        written[longer] = gained, (*written[text][1], frame)
        beam = sorted(
            [(total, closed.get(text, 0.0), text) for text, total in totals.items()], reverse=True
        )[:width]
    return [
        Candidate(text, total, written[text][1])
        for total, _, text in beam
        if not allowed or allowed(text)
    ]
