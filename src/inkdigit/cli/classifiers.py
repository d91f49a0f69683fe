"""Commands that look at data sets and use classifiers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import inkdigit
from inkdigit.cli.options import DATA_HELP, MODELS_HELP, AsJson, Report, Test
from inkdigit.cli.output import print_json, print_table
from inkdigit.runtime.outputs import check_output
from inkdigit.runtime.progress import say
from inkdigit.runtime.reportable import REPORT


def explore(
    data: Annotated[str, Argument(help=DATA_HELP)] = "mnist",
    test: Test = None,
    recipe: Annotated[str, Option(help="Whose augmentation the report shows.")] = "standard",
    ids: Annotated[
        list[int] | None,
        Option("--id", help="An image to show, by its row from 0. Repeat for more."),
    ] = None,
    report: Report = None,
) -> None:
    """Describe a data set: its shapes, classes and duplicates."""
    check_output(report, REPORT)
    found = inkdigit.explore(data, test=test, recipe=recipe, ids=ids or ())
    say(*found.dataset.notes)
    splits = found.summary()
    rows = [
        (
            s["split"],
            str(s["shape"]),
            s["type"],
            "{} to {}".format(*s["range"]),
            str(s["duplicates"]),
        )
        for s in splits
    ]
    print_table(("split", "shape", "type", "range", "duplicates"), rows)
    print(f"\nTest images that are also training images: {len(found.shared):,}\n")
    counts = zip(found.dataset.classes, *(map(str, s["class_counts"]) for s in splits), strict=True)
    print_table(("class", "training", "test"), list(counts))
    if report is not None:
        found.save_report(report)


def evaluate(
    models: Annotated[list[str], Argument(help=MODELS_HELP)],
    data: Annotated[str, Option(help=DATA_HELP)] = "mnist",
    split: Annotated[
        str | None, Option(help="train, validation or test, as training divides the data.")
    ] = None,
    test: Test = None,
    as_given: Annotated[
        bool, Option("--as-given", help="Do not put 28x28 images into MNIST form.")
    ] = False,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Score classifiers on labelled images, and compare them."""
    check_output(report, REPORT)
    comparison = inkdigit.compare(models, data, split=split, test=test, as_given=as_given)
    if as_json:
        print_json([each.to_dict() for each in comparison.evaluations])
    else:
        _print_comparison(comparison)
    if report is not None:
        comparison.save_report(report)


def _print_comparison(comparison: "inkdigit.Comparison") -> None:
    pairs = comparison.pairs
    rows = [
        (s.model, f"{s.accuracy:.2%}", "{:.2%} to {:.2%}".format(*s.interval), f"{s.errors:,}")
        for s in [*comparison.evaluations, *([comparison.ensemble] if pairs else [])]
    ]
    if validation := comparison.own_validation:
        own = [(row[0], f"{each:.2%}") for row, each in zip(rows, validation, strict=False)]
        print_table(("model", "validation accuracy in training"), own)
        print()
    accuracy = f"{comparison.evaluations[0].split_name} accuracy"
    print_table(("model", accuracy, "95% interval", "errors"), rows)
    if pairs:
        print()
        differences = [
            (
                f"{pair.first.model}, {pair.second.model}",
                *(f"{len(ids):,}" for ids in (pair.shared, pair.only_first, pair.only_second)),
                f"{pair.p_value:.2g}",
            )
            for pair in pairs
        ]
        print_table(("models", "both wrong", "only first", "only second", "p-value"), differences)


def predict(
    data: Annotated[str, Argument(help=DATA_HELP)],
    model: Annotated[str, Option(help="A model file or run folder.")] = "general",
    out: Annotated[Path | None, Option(help="A CSV file in place of standard output.")] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
) -> None:
    """Name each image of a data set, as CSV."""
    predictions = inkdigit.predict(data, model)
    say(*predictions.notes)
    predictions.to_csv(out, probabilities=probabilities)


def export(
    model: Annotated[str, Argument(help="A model file or run folder.")],
    out: Annotated[Path, Option(help="The ONNX file to write.")],
    int8: Annotated[bool, Option("--int8", help="Store the weights in 8 bits.")] = False,
) -> None:
    """Write a classifier as a bare ONNX file, for an app."""
    say(f"Wrote {out}, of {len(inkdigit.export(model, out, int8=int8).content):,} bytes.")
