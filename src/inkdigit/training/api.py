"""`train` and `teach`, importable on the base install."""

from pathlib import Path

from inkdigit.datasets.load import DataSource
from inkdigit.model.file import ModelSource, kind_of_model
from inkdigit.model.recipe import AnyRecipe, load_recipe
from inkdigit.model.run_folder import Run, latest_run, new_run
from inkdigit.runtime.cluster import cluster_at
from inkdigit.runtime.errors import needs_extra
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.outputs import check_output
from inkdigit.training.classifiers.request import Choices, Request
from inkdigit.training.readers.lessons import Taught, load_lessons

TAUGHT = kind_of_model("a model that `teach` wrote", lambda metadata: metadata.data == "taught")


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
    """Train a classifier, and write a run folder.

    Args:
        recipe: A recipe's name or TOML file, or a recipe. The default is `standard`.
        data: Anything that `load_data` takes. The default is MNIST.
        test: Test images, in place of the data's own.
        out: The run folder. The default is the first free one of runs/NAME, runs/NAME-2 and so on.
        seed: In place of the recipe's seed.
        epochs: In place of the recipe's length.
        members: Train an ensemble of this many networks.
        start_from: A classifier to fine-tune, or `general`.
        resume: Finish an interrupted run. Arguments that are left out come from that run.
        device: `auto`, `cpu`, `cuda` or `mps`.
        precision: `auto`, `bfloat16` or `float32`.
        cluster: The address of a Dask scheduler, whose workers then train the networks.
        progress: Whether to report progress on standard error.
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
    allow_blanks: bool = False,
    device: str = "auto",
    progress: bool = True,
) -> Taught:
    """Adapt the reader to your own pictures, from their texts alone.

    Args:
        labels: A labels.csv with the columns `file,text`, or a zip or folder that holds one.
        out: The model file to write, for `Reader` and `read --model`.
        start_from: A recogniser that was taught before, in place of the shipped one.
        steps: How long to train. By default, longer for more pictures.
        allow_blanks: Learn from blank texts even if they are over a fifth of all.
        device: `auto`, `cpu`, `cuda` or `mps`.
        progress: Whether to show a progress bar.
    """
    lessons = load_lessons(Path(labels), allow_blanks)
    check_output(out, TAUGHT, [labels])
    with needs_extra("train", "Teaching"):
        from inkdigit.training.readers.teaching import adapt
    taught = adapt(lessons, start_from, steps, device, progress)
    taught.model.save(out)
    return taught
