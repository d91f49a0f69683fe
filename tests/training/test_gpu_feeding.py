"""What feeds a GPU when the reader trains. It runs on a CPU too."""

import itertools

import pytest
import torch

from inkdigit.reading.maps import STRIP_HEIGHT, WRITING_HEIGHT
from inkdigit.training.readers.jitter import UNCHANGED, jittered
from inkdigit.training.readers.pool import pooled
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.strip_batches import StripBatch


def numbered_batches(rng, share):
    for number in itertools.count():
        inputs = torch.full((share,), number)
        yield StripBatch(inputs, [], *[inputs + 1] * 4)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_the_pool_repeats_whole_batches_and_drops_the_oldest(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # One worker, so that the numbers are in order.
    newest, repeats = -1, 0
    for batch in pooled(numbered_batches, Rng(0), 4, "cpu", room=3 * 4 * 8):
        number = int(batch.inputs[0])
        assert batch.boxes.tolist() == [number + 1] * 4
        assert number > newest - 3
        newest, repeats = max(newest, number), repeats + (number < newest)
        if newest >= 20 and repeats:
            break


def test_jitter_changes_most_rows_and_leaves_the_ink_near_its_box():
    torch.manual_seed(0)
    strips = torch.zeros(200, 3, STRIP_HEIGHT, 256)
    strips[..., 12:28, 100:104] = 0.8
    varied = jittered(strips)
    changed = (varied != strips).flatten(1).any(1)
    assert changed.float().mean() == pytest.approx(1 - UNCHANGED, abs=0.1)
    columns = varied[:, 0].sum(1)
    centres = columns @ torch.arange(256.0) / columns.sum(1)
    assert (centres - 101.5).abs().max() < 0.15 * WRITING_HEIGHT
