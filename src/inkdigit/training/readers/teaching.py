"""Adapt a recogniser to a user's pictures, among synthetic strips so that it forgets little."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib
import msgspec
import numpy as np
from PIL import Image

from inkdigit.batch.reader import Reader
from inkdigit.datasets.picture_sets import only_page
from inkdigit.model.file import SHIPPED_RECOGNISER, Model, ModelSource, load_model, open_model
from inkdigit.model.graph import with_metadata
from inkdigit.model.recipe import Optimiser
from inkdigit.reading.results import Reading
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.parallel import ordered_map
from inkdigit.runtime.progress import progress_bar
from inkdigit.training.export import export_reader, import_weights
from inkdigit.training.hardware import choose_hardware
from inkdigit.training.readers.calibration import fit_calibration, outcomes
from inkdigit.training.readers.examples import Example, examples_in
from inkdigit.training.readers.lessons import Lesson, Taught
from inkdigit.training.readers.loop import Batch, ReaderTrainer
from inkdigit.training.readers.networks import build_recogniser
from inkdigit.training.readers.scenes.library import Library, build_library
from inkdigit.training.readers.scenes.real import RealWriting
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.strips import make_strip
from inkdigit.training.readers.scenes.supply import Supply
from inkdigit.training.readers.strip_batches import packed

OPTIMISER = Optimiser("muon", rate=0.0003, muon_rate=0.003, square_decay=0.99)
ROWS = 8  # Of strips, in a step.
FEWEST_STEPS, STEPS_A_LESSON, MOST_STEPS = 150, 2.5, 1500
LESSON_SHARE = 0.5  # Of the strips.
SET_ASIDE = 0.12
PRINT_FONTS = ("DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSans-Bold.ttf", "STIXGeneral.ttf")
SCRIPT_FONTS = ("STIXGeneralItalic.ttf", "DejaVuSerif-Italic.ttf", "DejaVuSans-Oblique.ttf")


def adapt(
    lessons: Sequence[Lesson], start: ModelSource | None, steps: int | None, device: str, show: bool
) -> Taught:
    model, hardware = _starting_model(start), choose_hardware(device)
    shuffled = [lessons[index] for index in np.random.default_rng(0).permutation(len(lessons))]
    count = max(1, round(SET_ASIDE * len(lessons)))
    aside, studied = shuffled[:count], shuffled[count:]
    with_marks = any(not number.isdecimal() for lesson in lessons for number in lesson.numbers)
    pipeline = Reader(model).pipeline
    found = list(
        ordered_map(
            lambda each: examples_in(pipeline, _picture(each), each.numbers, with_marks), studied
        )
    )
    examples = list(itertools.chain.from_iterable(found))
    if not any(example.line.text for example in examples):
        raise InkdigitError(
            "No picture has writing that matches its text. Check that the rows line up."
        )
    steps = steps or min(MOST_STEPS, round(FEWEST_STEPS + STEPS_A_LESSON * len(studied)))
    library = _library()
    with hardware.claimed(), progress_bar("Teaching", show) as on_progress:
        network = build_recogniser(len(model.classes))
        import_weights(network, model)
        trainer = ReaderTrainer(network, OPTIMISER, hardware)
        losses = trainer.run(
            lambda rng, share: _batches(examples, library, rng, share), range(steps)
        )
        for step, _ in enumerate(losses, 1):
            on_progress(step, steps)
    metadata = msgspec.structs.replace(model.metadata, accuracy={}, calibration={}, data="taught")
    uncalibrated = open_model(export_reader(network, metadata), "taught")
    before, after = (_read(each, aside, with_marks) for each in (model, uncalibrated))
    results = (
        outcomes(reading, lesson.numbers) for reading, lesson in zip(after, aside, strict=True)
    )
    calibration = fit_calibration(
        itertools.chain.from_iterable(results), model.metadata.calibration
    )
    return Taught(
        open_model(with_metadata(uncalibrated, calibration=calibration), "taught"),
        _accuracy(before, aside),
        _accuracy(after, aside),
        len(aside),
        sorted(
            lesson.file
            for lesson, own in zip(studied, found, strict=True)
            if lesson.numbers and not own
        ),
        sum(not lesson.numbers for lesson in lessons),
    )


def _starting_model(start: ModelSource | None) -> Model:
    model = load_model(SHIPPED_RECOGNISER if start is None else start)
    if model.metadata.kind == "finder":
        raise UsageError(
            f"{model.name} is a finder, which still reads but learns no more. "
            "Teach from its pictures and the new ones together, without --start-from."
        )
    if model.metadata.kind != "recogniser":
        raise UsageError(
            f"{model.name} is a {model.metadata.kind}. "
            "Fine-tune a classifier with `train --start-from`."
        )
    return model


def _library() -> Library:
    """Glyphs from what every installation has: MNIST, the cursive forms and Matplotlib's fonts."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    printed, script = ([folder / name for name in names] for names in (PRINT_FONTS, SCRIPT_FONTS))
    return build_library(None, printed, script, mnist_images=6000)


def _batches(
    examples: Sequence[Example], library: Library, rng: Rng, share: float
) -> Iterator[Batch]:
    supply = Supply(library, RealWriting([], []), rng)
    strips = (
        rng.choice(examples).strip(rng) if rng.chance(LESSON_SHARE) else make_strip(supply)
        for _ in itertools.count()
    )
    return packed(strips, round(ROWS * share))


def _picture(lesson: Lesson) -> Image.Image:
    return only_page(lesson.file, lesson.content)


def _read(model: Model, lessons: Sequence[Lesson], with_marks: bool) -> list[Reading]:
    """If no text has a point or any other mark, only the digits count."""
    reader = Reader(model)

    def read(lesson: Lesson) -> Reading:
        reading = reader.read_page(_picture(lesson))
        for line in () if with_marks else reading.lines:
            line.numbers[:] = [
                msgspec.structs.replace(number, text="".join(filter(str.isdecimal, number.text)))
                for number in line.numbers
            ]
        return reading

    return list(ordered_map(read, lessons))


def _accuracy(readings: Sequence[Reading], lessons: Sequence[Lesson]) -> float:
    pairs = zip(readings, lessons, strict=True)
    return float(
        np.mean([[n.text for n in reading.numbers] == lesson.numbers for reading, lesson in pairs])
    )
