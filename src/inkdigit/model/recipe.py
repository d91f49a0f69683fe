"""A recipe is data: the layers, optimiser and augmentation of one network, or a list of members."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
import tomli_w
from msgspec import Meta

from inkdigit.model.layers import Count, Layer, Section, Share, Stage, stages_of
from inkdigit.model.recipe_errors import explained
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.files import ASSETS, StrPath, read_file
from inkdigit.runtime.versions import require_readable

FORMAT_VERSION = 1
MAX_PARAMETERS = 200_000_000
MAX_MEMBERS = 500
# The views that `shifted_views` averages. Strided layers see each differently.
SHIFTS = ((0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))

Amount = Annotated[float, Meta(ge=0, le=1e6)]
Whole = Annotated[int, Meta(ge=0)]


class Optimiser(Section, frozen=True):
    type: Literal["adam", "muon", "rmsprop", "sgd", "adadelta"] = "adam"
    rate: Amount = 0.001
    muon_rate: Amount = 0.04
    momentum: Share = 0.9
    square_decay: Share = 0.999
    epsilon: Amount = 1e-7
    weight_decay: Amount = 0.0


class Schedule(Section, frozen=True):
    type: Literal["constant", "linear", "plateau"] = "constant"
    warm_up: Share = 0.05  # Of the steps, for `linear`.
    patience: Count = 3  # This and the rest are for `plateau`.
    factor: Share = 0.5
    lowest_rate: Amount = 1e-5


class Augmentation(Section, frozen=True):
    rotation: Amount = 0.0  # degrees
    zoom: Share = 0.0
    shear: Amount = 0.0
    shift: Amount = 0.0  # pixels
    elastic: Amount = 0.0  # pixels
    final_strength: Annotated[float, Meta(ge=0, le=1)] = 1.0

    @property
    def active(self) -> bool:
        return any((self.rotation, self.zoom, self.shear, self.shift, self.elastic))


def plain_number(value: object) -> object:
    """A NumPy scalar, such as a grid search gives, as Python's own."""
    if not isinstance(value, np.generic):
        raise UsageError(f"A recipe cannot hold {value!r}. Give a number or a name.")
    return value.item()


class Document(Section, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    name: str = ""
    description: str = ""
    seed: Annotated[int, Meta(ge=0, lt=2**48)] = 0

    def changed(self, **fields: Any) -> Self:
        """A checked copy with other values.

        Args:
            fields: New values, by the names that recipe files use. None keeps a value as it is.
        """
        given = {name: value for name, value in fields.items() if value is not None}
        merged = self.to_dict() | msgspec.to_builtins(given, enc_hook=plain_number)
        try:
            return msgspec.convert(merged, type(self))
        except msgspec.ValidationError as error:
            fault = explained(error, merged, type(self))
            raise UsageError(f"{fault}. Give another value.") from error

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_dict())


class Recipe(Document, frozen=True, kw_only=True):
    """One network, and how to train it."""

    epochs: Annotated[float, Meta(gt=0, le=100_000)]
    adapt_length: bool = True
    batch_size: Annotated[int, Meta(ge=2)] = 256
    validation: Annotated[float, Meta(gt=0, le=0.5)] = 0.1
    keep: Literal["last", "loss", "accuracy", "precision"] = "last"
    clean_epochs: tuple[Whole, Whole] = (0, 0)
    label_smoothing: Share = 0.0
    skip_easy: Annotated[float, Meta(ge=0, le=0.9)] = 0.0
    settle_batch_norm: bool = False
    shifted_views: bool = False
    digit_width: Annotated[int, Meta(ge=0, le=28)] = 0
    conventions: Literal["pytorch", "keras"] = "pytorch"
    start_from: str = ""
    start_member: str = ""
    layers: tuple[Layer, ...]
    optimiser: Optimiser = Optimiser()
    schedule: Schedule = Schedule()
    augmentation: Augmentation = Augmentation()

    def __post_init__(self) -> None:
        if self.parameters() > MAX_PARAMETERS:
            raise ValueError(f"the network has over {MAX_PARAMETERS:,} parameters")

    def stages(self, classes: int = 10) -> list[Stage]:
        return stages_of(self.layers, classes)

    def parameters(self, classes: int = 10) -> int:
        return sum(stage.parameters for stage in self.stages(classes))

    def networks(self) -> list["Recipe"]:
        return [self]

    def with_each(self, **fields: Any) -> "Recipe":
        return self.changed(**fields)


class Member(Section, frozen=True):
    recipe: Recipe
    count: Annotated[int, Meta(ge=1, le=MAX_MEMBERS)] = 1


class Ensemble(Document, frozen=True, kw_only=True):
    """Networks that train apart, and whose probabilities are averaged."""

    members: Annotated[tuple[Member, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if sum(member.count for member in self.members) > MAX_MEMBERS:
            raise ValueError(f"the ensemble has over {MAX_MEMBERS} members")

    def parameters(self, classes: int = 10) -> int:
        return sum(member.count * member.recipe.parameters(classes) for member in self.members)

    def networks(self) -> list[Recipe]:
        """No two share a seed, here or in this ensemble under another seed."""
        each = [member.recipe for member in self.members for _ in range(member.count)]
        return [recipe.changed(seed=self.seed * len(each) + i) for i, recipe in enumerate(each)]

    def with_each(self, **fields: Any) -> "Ensemble":
        members = [Member(each.recipe.changed(**fields), each.count) for each in self.members]
        return self.changed(members=members)


AnyRecipe = Recipe | Ensemble


def recipe_files() -> dict[str, Path]:
    paths = sorted((ASSETS / "recipes").glob("*.toml"), key=lambda path: path.stem)
    return {path.stem: path for path in paths}


def recipes() -> list[AnyRecipe]:
    """The built-in recipes."""
    return [load_recipe(name) for name in recipe_files()]


@checked
def load_recipe(source: StrPath | AnyRecipe) -> AnyRecipe:
    """Load a recipe.

    Args:
        source: A built-in recipe's name, or the path of a TOML file.
    """
    if isinstance(source, Recipe | Ensemble):
        return source
    path, fields = _recipe_path(source, Path()), {}
    try:
        fields = _fields(path)
        return recipe_of(fields)
    except (ValueError, msgspec.ValidationError) as error:
        fault = explained(error, fields, _kind_of(fields))
        raise InkdigitError(
            f"{path}: {fault}. `inkdigit recipes standard` prints a valid recipe."
        ) from error


def recipe_of(fields: dict[str, Any]) -> AnyRecipe:
    recipe: AnyRecipe = msgspec.convert(fields, _kind_of(fields))
    return recipe


def _kind_of(fields: dict[str, Any]) -> type[Recipe] | type[Ensemble]:
    return Ensemble if "members" in fields else Recipe


def _recipe_path(source: StrPath, folder: Path) -> Path:
    built_in = recipe_files()
    path = built_in.get(str(source).lower(), folder / source)
    if not path.is_file():
        raise UsageError(f"No recipe {source}. Give a TOML file or one of: {', '.join(built_in)}.")
    return path


def _fields(path: Path, callers: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A file's fields, with every `extends` replaced by the recipe that it names."""
    if path.resolve() in callers:
        raise ValueError("the recipe extends itself")
    fields = {"name": path.stem} | tomllib.loads(read_file(path).decode("utf-8-sig"))
    version = fields.get("format_version")
    if isinstance(version, int):
        require_readable(version, FORMAT_VERSION, path)

    def resolved(value: Any) -> Any:
        if isinstance(value, list):
            return [resolved(item) for item in value]
        if not isinstance(value, dict):
            return value
        table = {name: resolved(item) for name, item in value.items() if name != "extends"}
        if "extends" not in value:
            return table
        base = _fields(_recipe_path(str(value["extends"]), path.parent), (*callers, path.resolve()))
        for name, item in table.items():
            both_tables = isinstance(item, dict) and isinstance(base.get(name), dict)
            base[name] = base[name] | item if both_tables else item
        return base

    return dict(resolved(fields))
