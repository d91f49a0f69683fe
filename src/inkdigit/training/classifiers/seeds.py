"""Train each of several recipes with several seeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inkdigit.analysis.scores import score
from inkdigit.analysis.splits import training_split
from inkdigit.analysis.study import Study
from inkdigit.datasets.load import MNIST, DataSource, load_data
from inkdigit.model.recipe import AnyRecipe, load_recipe
from inkdigit.model.run_folder import REPORT_FILE, Run, folder_name, folders_up_to_a_free_one
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import UsageError
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.outputs import check_output
from inkdigit.runtime.progress import say
from inkdigit.runtime.reportable import REPORT
from inkdigit.training.api import train

MOST_SEEDS = 100


@checked
def train_seeds(
    recipes: Sequence[StrPath | AnyRecipe],
    seeds: int = 3,
    *,
    data: DataSource | None = None,
    test: DataSource | None = None,
    out: StrPath | None = None,
    seed: int | None = None,
    resume: bool = False,
    progress: bool = True,
    **options: Any,
) -> Study:
    """Train each recipe with several seeds, and say whether their differences outlast the seeds.

    Args:
        recipes: Recipes' names or TOML files, or recipes.
        seeds: How many runs each recipe gets.
        data: Anything that `load_data` takes. The default is MNIST.
        test: Test images, in place of the data's own.
        out: The folder for the runs and their report. The default is runs/A-vs-B-seeds.
        seed: The first seed. The default is 0.
        resume: Finish an interrupted study. Give the other arguments as before.
        progress: Whether to report progress on standard error.
        options: Other arguments of `train`, for every run.
    """
    if isinstance(recipes, str) or not recipes:
        raise UsageError("A study needs a list of recipes.")
    if not 2 <= seeds <= MOST_SEEDS:
        raise UsageError(f"--seeds must be from 2 to {MOST_SEEDS}.")
    named = _by_name([load_recipe(recipe) for recipe in recipes])
    folder = Path(out) if out is not None else _default_folder(list(named), resume)
    numbers = range(seed or 0, (seed or 0) + seeds)
    runs = {name: [Run(folder / f"{name}-seed-{n}") for n in numbers] for name in named}
    everything = [run for each in runs.values() for run in each]
    check_output(folder / REPORT_FILE, REPORT)
    for run in () if resume else everything:
        run.require_unused()
    options |= {"data": data, "test": test, "resume": resume, "progress": progress}
    for index, number in enumerate(numbers):
        for name, recipe in named.items():
            if progress:
                say(f"{name}, seed {number}")
            train(recipe, out=runs[name][index], seed=number, **options)
    dataset = load_data(MNIST if data is None else data, test)
    shared = training_split(dataset, "validation", [run.model for run in everything], ()).images
    validation = {
        name: [score(run.model, shared, dataset.name, "validation").accuracy for run in each]
        for name, each in runs.items()
    }
    study = Study(folder, runs, validation, len(shared))
    study.save_report(study.report)
    return study


def _by_name(recipes: Sequence[AnyRecipe]) -> dict[str, AnyRecipe]:
    """Recipes of one name are told apart by their places in the list."""
    names = [folder_name(recipe.name) for recipe in recipes]
    folded = [name.casefold() for name in names]
    is_clear = len(set(folded)) == len(folded)
    return {
        name if is_clear else f"{place}-{name}": recipe
        for place, (name, recipe) in enumerate(zip(names, recipes, strict=True), 1)
    }


def _default_folder(names: list[str], resume: bool) -> Path:
    *used, free = folders_up_to_a_free_one("-vs-".join(names[:3]) + "-seeds")
    return used[-1] if resume and used else free
