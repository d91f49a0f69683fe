"""`train` and `teach`, importable on the base install."""

from pathlib import Path

from inkdigit.datasets.load import DataSource
from inkdigit.model.file import ModelSource
from inkdigit.model.recipe import AnyRecipe, load_recipe
from inkdigit.model.run_folder import Run, latest_run, new_run
from inkdigit.runtime.cluster import cluster_at
from inkdigit.runtime.errors import needs_extra
from inkdigit.runtime.files import StrPath, check_output
from inkdigit.training.classifiers.request import Choices, Request
from inkdigit.training.readers.lessons import Taught, load_lessons


def train(
    recipe: StrPath | AnyRecipe | None = None,
    *,
    data: DataSource | None = None,
    test: DataSource | None = None,
    out: StrPath | None = None,
    seed: int | None = None,
    epochs: float | None = None,
    members: int | None = None,
    start_from: StrPath | None = None,
    resume: bool = False,
    device: str = "auto",
    precision: str = "auto",
    cluster: str | None = None,
    progress: bool = True,
) -> Run:
    """Train a recipe (`standard` by default) on a data set (MNIST) and write a run folder.

    With `resume`, the arguments that are left out come from the interrupted run. `cluster` is
    the address of a Dask scheduler, whose workers then train the networks.
    """
    named = None if recipe is None else load_recipe(recipe)
    request = Request(named, data, test, seed, epochs, members, start_from, device, precision)
    fresh = request.over(Choices()).resolved()  # A wrong call fails before PyTorch's slow import.
    if out is not None:
        run = Run(Path(out))
    else:
        run = (latest_run(named.name if named else None) if resume else None) or new_run(fresh.name)
    if not resume:
        run.require_unused()
    with cluster_at(cluster) as workers:
        with needs_extra("train", "Training"):
            from inkdigit.training.classifiers.run import complete
        complete(run, request, workers, resume=resume, progress=progress)
    return run


def teach(
    labels: StrPath,
    out: StrPath,
    *,
    start_from: ModelSource | None = None,
    steps: int | None = None,
    device: str = "auto",
    progress: bool = True,
) -> Taught:
    """Adapt the shipped finder to the pictures and texts in a labels.csv, or in a zip with one."""
    lessons = load_lessons(Path(labels))
    check_output(
        out, [labels, *(each.content for each in lessons if isinstance(each.content, Path))]
    )
    with needs_extra("train", "Teaching"):
        from inkdigit.training.readers.teaching import adapt
    taught = adapt(lessons, start_from, steps, device, progress)
    taught.model.save(out)
    return taught
