"""Commands that make models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import inkdigit
from inkdigit.cli.options import DATA_HELP, MODELS_HELP, AsJson, Cluster, Report, Test
from inkdigit.cli.output import print_json, print_table
from inkdigit.runtime.outputs import check_output
from inkdigit.runtime.progress import say
from inkdigit.runtime.reportable import REPORT

Device = Annotated[str, Option(help="Where to train: auto, cpu, cuda or mps.")]


def train(
    recipes: Annotated[
        list[str] | None,
        Argument(help="A recipe's name or TOML file, or several.", show_default="standard"),
    ] = None,
    data: Annotated[str | None, Option(help=DATA_HELP, show_default="mnist")] = None,
    test: Test = None,
    out: Annotated[Path | None, Option(help="The run folder.", show_default="runs/RECIPE")] = None,
    seed: Annotated[int | None, Option(help="In place of the recipe's seed.")] = None,
    seeds: Annotated[
        int | None, Option(help="Train each recipe with this many seeds. Several recipes get 3.")
    ] = None,
    epochs: Annotated[float | None, Option(help="In place of the recipe's length.")] = None,
    members: Annotated[int | None, Option(help="Train an ensemble of this many.")] = None,
    start_from: Annotated[str | None, Option(help="Fine-tune this model, or `general`.")] = None,
    resume: Annotated[bool, Option("--resume", help="Finish an interrupted run.")] = False,
    device: Device = "auto",
    precision: Annotated[str, Option(help="The arithmetic: auto, bfloat16 or float32.")] = "auto",
    cluster: Cluster = None,
) -> None:
    """Train a classifier and write a run folder with a report, or compare recipes over seeds."""
    options: dict[str, Any] = {
        "data": data,
        "test": test,
        "out": out,
        "seed": seed,
        "epochs": epochs,
        "members": members,
        "start_from": start_from,
        "resume": resume,
        "device": device,
        "precision": precision,
        "cluster": cluster,
    }
    try:
        if seeds is None and len(recipes or ()) < 2:
            _print_run(inkdigit.train(*recipes or (), **options))
        else:
            options |= {} if seeds is None else {"seeds": seeds}
            default = "fine-tune" if start_from else "standard"
            _print_study(inkdigit.train_seeds(recipes or [default], **options))
    except KeyboardInterrupt:
        say("Interrupted. Run the same command with --resume to finish.")
        raise Exit(130) from None


def _print_run(run: "inkdigit.Run") -> None:
    metrics = run.metrics
    print(
        f"Validation accuracy {metrics['validation_accuracy']:.2%} on "
        f"{metrics['validation_images']:,} images. Choose between runs by this.\n"
        f"Test accuracy {metrics['test_accuracy']:.2%} ({metrics['test_errors']:,} errors in "
        f"{metrics['test_images']:,}) after {metrics['train_seconds']:.1f} s of training."
    )
    if seen := metrics["test_seen_in_training"]:
        say(f"That score is too high: about {seen:,} test images were in the training data.")
    say(f"The model is in {run.folder}. Open {run.report} to see where it fails.")


def _print_study(study: "inkdigit.Study") -> None:
    header, *rows = study.summary()
    print_table(header, rows)
    print("", *study.verdicts(), sep="\n")
    say(f"The runs are in {study.folder}. Open {study.report} for their curves.")


def audit(
    data: Annotated[str, Argument(help=DATA_HELP)],
    out: Annotated[Path | None, Option(help="A CSV file in place of standard output.")] = None,
    report: Report = None,
    split: Annotated[str, Option(help="train or test, if the data has both.")] = "train",
    recipe: Annotated[str, Option(help="What to train, twice for each fifth.")] = "quick",
    seed: Annotated[int, Option(help="Decides the fifths, and the networks' seeds.")] = 0,
    device: Device = "auto",
) -> None:
    """Rank a data set's likely wrong labels, as CSV."""
    from inkdigit.analysis.suspects import SUSPECTS

    check_output(out, SUSPECTS, [data])
    check_output(report, REPORT)
    found = inkdigit.audit(data, split=split, recipe=recipe, seed=seed, device=device)
    found.to_csv(out)
    if report is not None:
        found.save_report(report)
    say(f"{found.errors:,} of {len(found.split):,} labels are suspect. Look before you change one.")


def recipes(
    recipe: Annotated[str | None, Argument(help="Print this one, to copy and edit.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the built-in recipes, or print one."""
    from inkdigit.model.layers import outline

    chosen = inkdigit.recipes() if recipe is None else [inkdigit.load_recipe(recipe)]
    if as_json:
        print_json([each.to_dict() | {"parameters": each.parameters()} for each in chosen])
    elif recipe is None:
        rows = [(each.name, f"{each.parameters():,}", each.description) for each in chosen]
        print_table(("recipe", "parameters", "description"), rows)
    else:  # The layers are comments, so that the whole output is a recipe file.
        for network in {each.layers: each for each in chosen[0].networks()}.values():
            stages = outline(network.stages())
            rows = [(stage.label, stage.shape, f"{stage.parameters:,}") for stage in stages]
            rows.append(("total", "", f"{network.parameters():,}"))
            print_table((f"layers of {network.name}", "output", "parameters"), rows, margin="# ")
            print()
        print(chosen[0].to_toml(), end="")


def ensemble(
    models: Annotated[list[str], Argument(help=MODELS_HELP)],
    out: Annotated[Path, Option(help="The model file to write.")],
) -> None:
    """Average classifiers into one model file."""
    inkdigit.ensemble(models, out)
    say(f"Wrote {out}, the mean of {len(models)} models.")


def teach(
    labels: Annotated[
        Path, Argument(help="A labels.csv of file,text, or a zip or folder with one.")
    ],
    out: Annotated[Path, Option(help="The model to write, for `read --model`.")],
    start_from: Annotated[Path | None, Option(help="A model that was taught before.")] = None,
    steps: Annotated[
        int | None, Option(min=1, help="How long to train. By default, longer for more pictures.")
    ] = None,
    allow_blanks: Annotated[
        bool, Option("--allow-blanks", help="Learn from blank texts, however many.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Adapt the reader to your own pictures, from their texts alone."""
    taught = inkdigit.teach(
        labels, out, start_from=start_from, steps=steps, allow_blanks=allow_blanks, device=device
    )
    print(
        f"Read exactly, of {taught.set_aside} pictures set aside: "
        f"{taught.before:.1%} before, {taught.after:.1%} after."
    )
    if taught.blank:
        say(f"{taught.blank:,} texts were blank, and taught it that their pictures hold no number.")
    if taught.unused:
        examples = ", ".join(taught.unused[:5])
        say(f"{len(taught.unused)} pictures did not match their texts, so went unused: {examples}")
    say(f"Use it with: inkdigit read --model {out} PICTURE")
