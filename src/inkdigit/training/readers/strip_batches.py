"""Pack strips into batches for the recogniser, and score its answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inkdigit.reading import maps
from inkdigit.reading.alphabet import ALPHABET, DIGITS
from inkdigit.reading.maps import STRIDE, STRIP_HEIGHT, WRITING_HEIGHT
from inkdigit.training.readers.scenes.surroundings import StripScene

ROW = 1024  # Pixels. Strips lie end to end in rows, so that little of a batch is padding.
GAP = 8  # Pixels of zeros between strips. The network learns to ignore what lies beyond them.
WAITING = 60  # Strips to choose from when filling a row.
CLASS_OF = {character: index for index, character in enumerate(ALPHABET)}
LETTER_WEIGHT = 0.5  # Of a line with no digit. Words need only be known for what they are.
# CTC leaves a character's frame open. Pulling it to the middle gives it a box, and a fast start.
CENTRING_WEIGHT, BOX_WEIGHT = 0.15, 0.3
FLAG_WEIGHTS = 0.1, 0.04  # Of being turned, and of being printed.


class Texts(NamedTuple):
    """Strips of like length, with what they say."""

    frames: Tensor  # [longest, N]: where each strip's frames are in the batch.
    lengths: Tensor
    classes: Tensor  # The texts, end to end.
    counts: Tensor
    weights: Tensor
    untaught: Tensor  # [N, characters]

    def loss(self, logits: Tensor) -> Tensor:
        own = functional.embedding(self.frames, logits)  # [longest, N, characters]
        if self.untaught.any():  # These characters count as blanks.
            blank = own.masked_fill(~self.untaught, -1e4).logsumexp(2, keepdim=True)
            rest = own.masked_fill(self.untaught, -1e4)[..., 1:]
            own = torch.cat([torch.logaddexp(own[..., :1], blank), rest], 2)
        each = functional.ctc_loss(
            own.log_softmax(2),
            self.classes,
            self.lengths,
            self.counts,
            reduction="none",
            zero_infinity=True,
        )
        return each @ self.weights


class StripBatch(NamedTuple):
    inputs: Tensor  # [rows, 3, STRIP_HEIGHT, ROW]
    texts: list[Texts]
    flags: Tensor  # [frames, 2]: turned, and printed. 1 or 0, and -1 where it does not count.
    centres: Tensor  # The frames in the middle of characters whose boxes are known.
    classes: Tensor  # Those characters.
    boxes: Tensor  # [len(centres), 4], as the network gives them.

    def loss(self, output: Tensor) -> Tensor:
        """The loss for each frame, on average."""
        frames = output.permute(0, 2, 3, 1).flatten(0, 2)
        logits, centres = frames[:, : len(ALPHABET)], frames[self.centres]
        centring = functional.cross_entropy(
            centres[:, : len(ALPHABET)], self.classes, reduction="sum"
        )
        # A character may be written a frame early or late, so those frames learn its box too.
        steps = torch.arange(-1, 2, device=frames.device)[:, None]
        boxes = self.boxes - steps[..., None] * frames.new_tensor(_FRAME)
        boxing = (frames[:, maps.BOX][self.centres + steps] - boxes).abs().sum()
        flagging = functional.binary_cross_entropy_with_logits(
            frames[:, [maps.TURNED, maps.PRINTED]],
            self.flags.clamp(0),
            (self.flags >= 0) * frames.new_tensor(FLAG_WEIGHTS),
            reduction="sum",
        )
        extras = CENTRING_WEIGHT * centring + BOX_WEIGHT * boxing / 3 + flagging
        return sum((texts.loss(logits) for texts in self.texts), extras) / len(frames)


_FRAME = (STRIDE / WRITING_HEIGHT, 0) * 2


def packed(strips: Iterator[StripScene], rows: int, row: int = ROW) -> Iterator[StripBatch]:
    waiting: list[StripScene] = []
    while True:
        placed = []
        for start in range(0, rows * row, row):
            waiting += [next(strips) for _ in range(WAITING - len(waiting))]
            used, left = 0, []
            for strip in waiting:
                width = strip.picture.shape[1] + -strip.picture.shape[1] % STRIDE
                if used + width <= row:
                    placed.append((start + used, strip))
                    used += width + GAP
                elif width <= row:
                    left.append(strip)
            waiting = left
        yield _batch(placed, rows, row)


def _batch(placed: Sequence[tuple[int, StripScene]], rows: int, row: int) -> StripBatch:
    inputs = np.zeros((rows, 3, STRIP_HEIGHT, row), np.float32)
    flags = np.full((rows * row // STRIDE, 2), -1, np.float32)
    upright, centres, classes, boxes = [], [np.empty(0, int)], [], [np.empty((0, 4))]
    for start, strip in placed:
        views = maps.ink_maps(strip.picture, STRIDE)
        inputs[start // row, :, :, start % row :][..., : views.shape[2]] = views
        frames = range(start // STRIDE, (start + views.shape[2]) // STRIDE)
        flags[frames.start : frames.stop, 0] = strip.text is None
        if strip.text is None:
            continue
        if strip.text:
            columns = (np.arange(len(frames)) + 0.5) * STRIDE
            flags[frames.start : frames.stop, 1] = np.digitize(columns, strip.printed) == 1
        upright.append((frames, strip.text, strip.untaught))
        if strip.boxes is not None:
            middles = strip.boxes[:, ::2].mean(1) // STRIDE
            known = np.flatnonzero((middles >= 1) & (middles < len(frames) - 1))
            x, y = (middles[known] + 0.5) * STRIDE, np.full(len(known), STRIP_HEIGHT / 2)
            centres.append(frames.start + middles[known].astype(int))
            classes += [CLASS_OF[strip.text[index]] for index in known]
            boxes.append((strip.boxes[known] - np.c_[x, y, x, y]) / WRITING_HEIGHT)
    # CTC pads every strip to the longest, so the short ones go apart from the long.
    bands = ((0, 32), (32, 80), (80, row))
    groups = ([each for each in upright if low < len(each[0]) <= high] for low, high in bands)
    return StripBatch(
        torch.from_numpy(inputs).to(torch.float16, memory_format=torch.channels_last),
        [_texts(group) for group in groups if group],
        torch.from_numpy(flags),
        torch.from_numpy(np.concatenate(centres)),
        torch.tensor(classes, dtype=torch.int64),
        torch.from_numpy(np.concatenate(boxes, dtype=np.float32)),
    )


def _texts(strips: Sequence[tuple[range, str, str]]) -> Texts:
    spans, texts, untaught = zip(*strips, strict=True)
    starts, lengths = torch.tensor([(span.start, len(span)) for span in spans]).T
    left_out = np.zeros((len(texts), len(ALPHABET)), bool)
    for index, characters in enumerate(untaught):
        left_out[index, [CLASS_OF[character] for character in characters]] = True
    return Texts(
        starts + torch.minimum(torch.arange(int(lengths.max()))[:, None], lengths - 1),
        lengths,
        torch.tensor(
            [CLASS_OF[character] for text in texts for character in text], dtype=torch.int64
        ),
        torch.tensor([len(text) for text in texts]),
        torch.tensor(
            [1.0 if len(text) < 4 or set(text) & set(DIGITS) else LETTER_WEIGHT for text in texts]
        ),
        torch.from_numpy(left_out),
    )
