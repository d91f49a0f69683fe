"""Fit the recogniser's confidences on real writing by writers that it has not learned from."""

from pathlib import Path

import numpy as np
import typer
from PIL import Image
from sources import load_sources

import inkdigit
from inkdigit.model.file import SHIPPED_RECOGNISER, Model, open_model
from inkdigit.model.graph import with_metadata
from inkdigit.reading.spelling import numbers_in
from inkdigit.reading.transcript import OK_CONFIDENCE
from inkdigit.runtime.files import write_file
from inkdigit.training.readers.calibration import fit_calibration, outcomes
from inkdigit.training.readers.scenes.real import RealLine


def judged(model: Model, lines: list[RealLine]) -> list[tuple[float, bool]]:
    readings = inkdigit.Reader(model).read_all(Image.fromarray(line.picture) for line in lines)
    return [
        outcome
        for line, reading in zip(lines, readings, strict=True)
        for outcome in outcomes(
            reading, [number.text for number in numbers_in(line.inscription.text)]
        )
    ]


def main(data: Path, model: Path = SHIPPED_RECOGNISER) -> None:
    """DATA is a folder with the collections that docs/models.md lists."""
    lines, given = load_sources(data, held_out=True)[1].lines, inkdigit.load_model(model)
    raw = open_model(with_metadata(given, calibration={}), "uncalibrated")
    calibration = fit_calibration(judged(raw, lines), {})
    write_file(model, with_metadata(given, calibration=calibration))
    confidences, right = np.array(judged(inkdigit.load_model(model), lines)).T
    sure = confidences >= OK_CONFIDENCE
    print(
        f"{len(right):,} numbers by {len({line.group for line in lines})} writers: "
        f"{right.mean():.1%} right; "
        f"{sure.mean():.1%} sure, of which {right[sure].mean():.1%} right. {calibration}"
    )


if __name__ == "__main__":
    typer.run(main)
