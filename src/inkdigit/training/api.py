"""`train` and `teach`, importable on the base install."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from inkdigit.datasets.load import DataSource
from inkdigit.model.file import ModelSource, kind_of_model
from inkdigit.model.recipe import AnyRecipe, load_recipe
from inkdigit.model.run_folder import Run, latest_run, new_run
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.cluster import cluster_at
from inkdigit.runtime.errors import UsageError, needs_extra
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.outputs import check_output
from inkdigit.training.classifiers.request import Choices, Request
from inkdigit.training.classifiers.watching import OnEpoch
from inkdigit.training.readers.lessons import Taught, load_lessons

if TYPE_CHECKING:
    from torch import nn

OWN_NETWORKS_RECIPE = "cnn-augmented"  # Its rate suits networks with or without normalisation.
TAUGHT = kind_of_model("a model that `teach` wrote", lambda metadata: metadata.data == "taught")


@checked
def train(
    recipe: "StrPath | AnyRecipe | nn.Module | None" = None,
    *,
    network: "nn.Module | None" = None,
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
    on_epoch: OnEpoch | None = None,
) -> Run:
    """Train a classifier, and write a run folder.

    Args:
        recipe: A recipe's name or TOML file, or a recipe. The default is `standard`. A
            `torch.nn.Module` here is taken as `network`.
        network: Your own `torch.nn.Module`, in place of the recipe's layers. It takes pixels in
            0..1, [N, 1, 28, 28], and gives logits. The default recipe is then `cnn-augmented`.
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
        progress: Whether to report progress on standard error, with a line for each epoch.
        on_epoch: Called as each epoch ends, with its row of the run's `history` and its `member`.
    """
    chosen: Any = recipe
    if network is None and hasattr(chosen, "forward"):
        chosen, network = None, chosen
    named = None if chosen is None else load_recipe(chosen)
    if network is not None:
        if members not in (None, 1) or start_from is not None or cluster is not None:
            raise UsageError("Your own network takes no `members`, `start_from` or `cluster`.")
        with needs_extra("train", "Training"):
            from inkdigit.training.classifiers.own import recipe_for
        named = recipe_for(network, named or load_recipe(OWN_NETWORKS_RECIPE))
    request = Request(
        named, data, test, seed, epochs, members, start_from, device, precision, network
    )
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
        complete(run, request, workers, resume=resume, progress=progress, on_epoch=on_epoch)
    return Run(run.folder, network)


@checked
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
