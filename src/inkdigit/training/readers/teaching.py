"""Adapt a finder to a user's pictures, mixed with synthetic scenes so that it forgets little."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import matplotlib
import msgspec
import numpy as np
from PIL import Image

from inkdigit.batch.reader import Reader
from inkdigit.datasets.picture_sets import only_page
from inkdigit.model.file import SHIPPED_FINDER, ModelSource, load_model, open_model
from inkdigit.model.recipe import Optimiser
from inkdigit.reading.finder import Finder
from inkdigit.reading.search import search
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.parallel import ordered_map
from inkdigit.runtime.progress import progress_bar
from inkdigit.training.export import export_finder, import_weights
from inkdigit.training.hardware import choose_hardware
from inkdigit.training.readers.finder_loop import FinderTrainer
from inkdigit.training.readers.finder_network import build_finder
from inkdigit.training.readers.lessons import Lesson, Taught, symbols_of
from inkdigit.training.readers.scenes.canvas import Dice
from inkdigit.training.readers.scenes.library import Library, build_library
from inkdigit.training.readers.scenes.real import Example, aligned, real_scene, spliced
from inkdigit.training.readers.scenes.scene import Scene, make_scene

OPTIMISER = Optimiser("muon", rate=0.001, muon_rate=0.012, square_decay=0.99)
PIXELS = 200_000  # A step.
MOST_STEPS = 1800
ROUNDS = 3  # Texts are aligned afresh before each, as the finder learns to see more.
REAL_SHARE = 0.5
SPLICED = 0.5
FAINTEST_HEAT = -4.5  # A logit: 1%. The digits that the finder misses have the most to teach.
SET_ASIDE = 0.12
FONTS = ("DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSans-Bold.ttf", "STIXGeneralItalic.ttf")


def adapt(
    lessons: Sequence[Lesson], start: ModelSource | None, steps: int | None, device: str, show: bool
) -> Taught:
    model = load_model(SHIPPED_FINDER if start is None else start)
    if model.metadata.kind != "finder":
        raise UsageError(f"{model.name} is a classifier. Fine-tune it with `train --start-from`.")
    hardware = choose_hardware(device)
    shuffled = [lessons[index] for index in np.random.default_rng(0).permutation(len(lessons))]
    count = max(1, round(SET_ASIDE * len(lessons)))
    aside, studied = shuffled[:count], shuffled[count:]
    with_marks = any(lesson.symbols.strip("0123456789") for lesson in lessons)
    before = _accuracy(start, aside, with_marks)
    total = steps or min(MOST_STEPS, 150 + 7 * len(studied))
    metadata = msgspec.structs.replace(model.metadata, accuracy={}, data="taught")
    with hardware.claimed(), progress_bar("Teaching", show) as on_progress:
        network = build_finder()
        import_weights(network, model)
        trainer, library = FinderTrainer(network, OPTIMISER, hardware, PIXELS), None
        for first, last in itertools.pairwise(
            sorted({total * n // ROUNDS for n in range(ROUNDS + 1)})
        ):
            examples = list(ordered_map(partial(_example, Finder(model, FAINTEST_HEAT)), studied))
            usable = [example for example in examples if example is not None]
            if not any(example.symbols for example in usable):
                raise InkdigitError("No picture matches its text. Check that the rows line up.")
            library = library or _library()
            losses = trainer.run(
                partial(_scene, usable, with_marks, library), range(first, last), total
            )
            for step, _ in enumerate(losses, first + 1):
                on_progress(step, total)
            model = open_model(export_finder(network, metadata), "taught")
    after = _accuracy(model, aside, with_marks)
    unused = [
        lesson.file for lesson, example in zip(studied, examples, strict=True) if example is None
    ]
    return Taught(model, before, after, len(aside), sorted(unused))


def _library() -> Library:
    """Glyphs from what every installation has: MNIST, the cursive forms and Matplotlib's fonts."""
    fonts = [Path(matplotlib.get_data_path(), "fonts", "ttf", name) for name in FONTS]
    return build_library(None, fonts[:-1], fonts[-1:], mnist_images=6000)


def _example(finder: Finder, lesson: Lesson) -> Example | None:
    return aligned(search(finder, only_page(lesson.file, lesson.content)), lesson.symbols)


def _scene(
    examples: list[Example], with_marks: bool, library: Library, dice: Dice, height: int, width: int
) -> Scene:
    if dice.chance(REAL_SHARE) and width > 64:
        example = dice.choice(examples)
        while dice.chance(SPLICED):
            example = spliced(example, dice.choice(examples), dice)
        return real_scene(example, dice, height, width)._replace(marks_known=with_marks)
    return make_scene(library, dice, height, width)


def _accuracy(model: ModelSource | None, lessons: Sequence[Lesson], with_marks: bool) -> float:
    """If no text has a point or any other mark, only the digits count."""
    reader = Reader(model)

    def is_right(lesson: Lesson) -> bool:
        picture = Image.fromarray(only_page(lesson.file, lesson.content))
        read = symbols_of(reader.read_page(picture).text)
        return (read if with_marks else "".join(filter(str.isdigit, read))) == lesson.symbols

    return float(np.mean(list(ordered_map(is_right, lessons))))
