"""Tell the caller how a run is going."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from inkdigit.model.recipe import Recipe
from inkdigit.runtime.progress import OnProgress, say
from inkdigit.training.classifiers.schedule import Epoch, plateau_scale

OnEpoch = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Watcher:
    """`networks` are the run's recipes, one for each member."""

    networks: Sequence[Recipe]
    aloud: bool = False
    on_epoch: OnEpoch | None = None
    on_progress: OnProgress = lambda done, total: None

    def epoch_ended(self, index: int, history: Sequence[Epoch]) -> None:
        """`history` is one network's, up to that epoch."""
        epoch, recipe = history[-1], self.networks[index]
        if self.aloud:
            start = f"Member {index + 1}, epoch" if len(self.networks) > 1 else "Epoch"
            say(
                f"{start} {epoch['epoch']}: training loss {epoch['loss']:.4f}, "
                f"accuracy {epoch['accuracy']:.2%}; validation loss "
                f"{epoch['validation_loss']:.4f}, accuracy {epoch['validation_accuracy']:.2%}"
            )
            before, after = (plateau_scale(recipe, each) for each in (history[:-1], history))
            if (
                recipe.schedule.type == "plateau"
                and after < before
                and len(history) < recipe.epochs
            ):
                rate = recipe.optimiser.rate * after
                say(f"Validation accuracy has stalled, so the rate is cut to {rate:.3g}.")
        if self.on_epoch is not None:
            self.on_epoch({"member": index + 1, **epoch})
