"""What a caller asked `train` for, and the recipe that it comes to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from inkdigit.datasets.load import DataSource
from inkdigit.model.combine import networks_in, require_room
from inkdigit.model.file import SHIPPED_CLASSIFIER, load_classifier, model_path
from inkdigit.model.recipe import (
    MAX_MEMBERS,
    AnyRecipe,
    Ensemble,
    Member,
    Recipe,
    load_recipe,
    plain_number,
    recipe_of,
)
from inkdigit.runtime.errors import UsageError
from inkdigit.runtime.files import StrPath

DEFAULT_RECIPE = "standard"
FINE_TUNING_RECIPE = "fine-tune"
INHERITED = ("layers", "digit_width", "shifted_views", "conventions")  # From --start-from.


@dataclass(frozen=True)
class Request:
    """None means: as the run being resumed has it, or else the default."""

    recipe: AnyRecipe | None = None
    data: DataSource | None = None
    test: DataSource | None = None
    seed: int | None = None
    epochs: float | None = None
    members: int | None = None
    start_from: StrPath | None = None
    device: str = "auto"
    precision: str = "auto"
    network: Any = None  # A user's own `torch.nn.Module`.

    def over(self, stored: "Choices") -> "Choices":
        start = self.start_from
        if start is not None and model_path(start) != SHIPPED_CLASSIFIER:
            start = Path(start).resolve()
        given = {
            "recipe": self.recipe and self.recipe.to_dict(),
            "seed": self.seed,
            "epochs": self.epochs,
            "members": self.members,
            "start_from": start and str(start),
        }
        plain = msgspec.to_builtins(given, enc_hook=plain_number)
        return msgspec.structs.replace(stored, **{k: v for k, v in plain.items() if v is not None})


class Choices(msgspec.Struct, frozen=True):
    """The part of a request that decides the recipe. A run stores it, for `--resume`."""

    recipe: dict[str, object] | None = None
    seed: int | None = None
    epochs: float | None = None
    members: int | None = None
    start_from: str | None = None

    def resolved(self) -> AnyRecipe:
        default = FINE_TUNING_RECIPE if self.start_from else DEFAULT_RECIPE
        recipe = load_recipe(default) if self.recipe is None else recipe_of(self.recipe)
        if self.start_from:
            recipe = _starting_from(recipe, self.start_from)
        if self.epochs is not None:  # A length that was asked for is taken literally.
            recipe = recipe.with_each(epochs=self.epochs, adapt_length=False)
        if self.members is not None:
            recipe = _multiplied(recipe, self.members)
        require_room(4 * recipe.parameters())  # Bytes.
        return recipe.changed(seed=self.seed)


def _starting_from(recipe: AnyRecipe, source: str) -> AnyRecipe:
    """The model's own layers, trained with the recipe's settings. Each member is adapted."""
    if not isinstance(recipe, Recipe):
        raise UsageError(f"{recipe.name} is an ensemble. With --start-from, name a single recipe.")
    adapted = [
        recipe.changed(
            **{name: network.recipe.get(name) for name in INHERITED},
            start_from=source,
            start_member=prefix,
        )
        for prefix, network in networks_in(load_classifier(source).metadata)
    ]
    return (
        adapted[0] if len(adapted) == 1 else _ensemble(recipe, [Member(each) for each in adapted])
    )


def _multiplied(recipe: AnyRecipe, count: int) -> AnyRecipe:
    """`count` networks in all. An ensemble's own are taken in turn."""
    if not 1 <= count <= MAX_MEMBERS:
        raise UsageError(f"--members must be from 1 to {MAX_MEMBERS}.")
    if isinstance(recipe, Recipe):
        return recipe if count == 1 else _ensemble(recipe, [Member(recipe, count)])
    rounds, rest = divmod(count, len(recipe.members))
    shares = [Member(m.recipe, rounds + (i < rest)) for i, m in enumerate(recipe.members)]
    return _ensemble(recipe, [member for member in shares if member.count])


def _ensemble(like: AnyRecipe, members: list[Member]) -> Ensemble:
    return Ensemble(name=like.name, seed=like.seed, members=tuple(members))
