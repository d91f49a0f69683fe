import math
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import ROOT, cli

import inkdigit
from inkdigit.analysis import figures
from inkdigit.analysis.pairs import Pair
from inkdigit.model.file import Metadata

HOSTILE = ("<script>alert(1)</script>", "$\\frac$", "=1+1", "ಒಂದು")


def evaluation(images, labels, answers, confidence=0.9):
    probabilities = np.full((len(labels), 10), (1 - confidence) / 9, np.float32)
    probabilities[np.arange(len(labels)), answers] = confidence
    metadata = Metadata(kind="classifier", classes=tuple("0123456789"))
    return inkdigit.Evaluation(
        "model", metadata, "data", inkdigit.Split(images, labels), probabilities
    )


def test_scores_match_values_worked_by_hand():
    labels, images = np.repeat([0, 1], 50), np.zeros((100, 28, 28), np.uint8)
    first = evaluation(images, labels, np.repeat([0, 1], [60, 40]), confidence=0.8)
    assert first.precision[:2].tolist() == [50 / 60, 1]
    assert first.recall[:2].tolist() == [1, 0.8]
    assert first.interval == pytest.approx((0.8256, 0.9448), abs=1e-4)
    assert first.calibration_error == pytest.approx(0.1)
    assert first.errors_left[[0, -1]].tolist() == [10, 0]
    second = evaluation(images, labels, np.repeat([1, 0, 1], [2, 48, 50]))
    assert Pair(first, second).p_value == pytest.approx(
        2 * sum(math.comb(12, k) for k in range(3)) / 2**12
    )


def test_a_runs_report_is_self_contained_and_shows_every_mistake(run):
    page = run.report.read_text()
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert re.findall("<h2>(.*?)</h2>", page)[:5] == [
        "Learning curves",
        "Confusion matrix: validation",
        "Wrong digits: validation",
        "Right digits: validation",
        "Confusion matrix: test",
    ]
    assert all(f"id {id}<" in page for id in inkdigit.evaluate(run).mistakes)
    assert "srcdoc" in run._repr_html_()


def test_class_names_stay_text(mnist):
    chosen = mnist.train.take(np.flatnonzero(mnist.train.labels < 4)[:300])
    data = chosen.images, np.array(HOSTILE)[chosen.labels]
    run = inkdigit.train("quick", data=data, epochs=1)
    for result in (run, inkdigit.explore(data), inkdigit.compare([run, run], data)):
        assert "<script>" not in result.to_html()
    assert "&lt;script&gt;" in run.to_html()
    inkdigit.Predictions(np.eye(4), HOSTILE).to_csv("out.csv")
    assert "3,'=1+1" in Path("out.csv").read_text()


def test_a_report_with_20000_mistakes_stays_under_10_mb():
    random = np.random.default_rng(0)
    images = random.integers(256, size=(100_000, 28, 28), dtype=np.uint8)  # These do not compress.
    labels = random.integers(10, size=100_000)
    page = evaluation(images, labels, (labels + (np.arange(100_000) % 5 == 0)) % 10).to_html()
    assert page.count("<li ") > 20_000
    assert len(page.encode()) < 10e6


def test_explore_finds_duplicates_and_leaks(mnist):
    train, test = mnist.train.take(np.r_[0:100, 5, 6]), mnist.train.take(np.r_[97:150])
    found = inkdigit.explore(inkdigit.Dataset("leaky", train, test, mnist.classes), ids=[7])
    assert found.duplicates["training"].tolist() == [100, 101]
    assert found.shared.tolist() == [0, 1, 2]
    assert found.samples().captions == ["3\nid 7"]
    assert len({image.tobytes() for image in found.augmented().images}) == 20


def test_figures_are_matplotlib_figures(run):
    result = inkdigit.evaluate(run)
    figure = figures.mistakes(result, limit=5)
    assert isinstance(figure, Figure)
    assert len(figure.axes[0].images) == 5
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_tutorials_commands_run(small):
    commands = re.findall(r"^inkdigit (.*)", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)
    assert len(commands) >= 8
    for verb, *arguments in map(shlex.split, commands):
        shorter = {
            "train": ["--data", small, "--epochs", "0.2"],
            "evaluate": ["--data", small],
            "explore": [small],
        }
        cli(verb, *arguments, *shorter.get(verb, []))
        if "--report" in arguments:
            assert "<h2>" in Path(arguments[arguments.index("--report") + 1]).read_text()
