"""The one loop that trains every recipe."""

import math
import time

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from inkdigit.datasets.dataset import Split
from inkdigit.model.recipe import Recipe
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.progress import OnProgress
from inkdigit.training.classifiers.augment import Augmenter
from inkdigit.training.classifiers.network import build_network, to_pixels
from inkdigit.training.classifiers.schedule import (
    Epoch,
    kept_epoch,
    linear_scale,
    plan,
    plateau_scale,
)
from inkdigit.training.hardware import Hardware
from inkdigit.training.kernels.cropping import side_in_use
from inkdigit.training.optimiser import NetworkOptimiser

FOCUS = 8.0  # The hardest image is e to this power times likelier to be shown than the easiest.
SETTLING_IMAGES = 2048
MEMORY = 0.5  # The weight of an image's earlier margins against its latest.


class Trainer(nn.Module):
    """A run in progress. `state_dict()` and `history` are all that it takes to continue it."""

    margins: Tensor  # By how much each training image's true class has been leading.

    def __init__(
        self,
        recipe: Recipe,
        train: Split,
        validation: Split,
        classes: int,
        hardware: Hardware,
        own: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.recipe, self.hardware, self.plan = recipe, hardware, plan(recipe, len(train))
        self.history: list[Epoch] = []
        self.random = torch.Generator(hardware.device)
        self.is_own = own is not None
        self._seed(0)
        self.network = build_network(recipe, classes, self.random, own)
        self.kept = build_network(recipe, classes, self.random, own)  # The best epoch's weights.
        self.side = side_in_use(recipe.stages(classes))
        # Checkpoints know the optimiser by this name.
        self.stepper = NetworkOptimiser(self.network, recipe.optimiser, hardware.dtype)
        self.augment = Augmenter(recipe.augmentation, self.random)
        self.images, self.labels, self.validation_images, self.validation_labels = (
            torch.from_numpy(array).to(hardware.device)
            for array in (train.images, train.labels, validation.images, validation.labels)
        )
        slots = len(train) * self.plan.repeats
        self.register_buffer("margins", torch.zeros(slots, device=hardware.device))

    @property
    def finished(self) -> bool:
        return len(self.history) == len(self.plan.sizes)

    def run_epoch(self, on_step: OnProgress) -> None:
        started = time.perf_counter()
        recipe, batches, epoch = self.recipe, self.plan.batches, len(self.history)
        self._seed(epoch + 1)  # No random state needs to outlive an epoch.
        if epoch == self.plan.first_clean:
            self.network.load_state_dict(self.kept.state_dict())
        first, steps = sum(batches[:epoch]), sum(batches)
        scale = plateau_scale(recipe, self.history) if recipe.schedule.type == "plateau" else 1.0
        slots = self._choose(epoch)
        outputs = []
        self.network.train()
        for step, batch in enumerate(
            (slots % len(self.labels)).tensor_split(batches[epoch]), first
        ):
            pixels = to_pixels(self.images.index_select(0, batch))  # [batch, 1, 28, 28]
            if epoch < self.plan.first_clean:
                pixels = self.augment(pixels, step / steps)
            logits = self._logits(pixels)  # [batch, classes]
            loss = functional.cross_entropy(
                logits, self.labels[batch], label_smoothing=recipe.label_smoothing
            )
            loss.backward()  # type: ignore[no-untyped-call]
            if recipe.schedule.type == "linear":
                scale = linear_scale(step, steps, recipe.schedule.warm_up)
            self.stepper.step(step, scale)
            outputs.append(logits.detach())
            on_step(step + 1, steps)
        if recipe.settle_batch_norm and epoch + 1 == len(batches):
            self._settle_batch_norm()
        self._record(slots, torch.cat(outputs), scale, started)
        if kept_epoch(recipe, self.history) == epoch + 1:
            self.kept.load_state_dict(self.network.state_dict())

    def _logits(self, pixels: Tensor) -> Tensor:
        with self.hardware.autocast():
            logits: Tensor = self.network(pixels[..., : self.side, : self.side])
        return logits.float()

    @torch.no_grad()
    def _settle_batch_norm(self) -> None:
        """Measure the statistics again on ordinary images, in place of hard and distorted ones."""
        sample = self._shuffled(len(self.labels))[:SETTLING_IMAGES]
        parts = sample.tensor_split(max(1, len(sample) // 256))
        with self.hardware.autocast():
            batches = (to_pixels(self.images[part]) for part in parts)
            update_bn(batches, self.network)

    def _seed(self, stage: int) -> None:
        entropy = np.random.SeedSequence((self.recipe.seed, stage))
        self.random.manual_seed(int(entropy.generate_state(1)[0]))
        if self.is_own:  # Its dropout draws from PyTorch's own generator.
            torch.manual_seed(int(entropy.generate_state(2)[1]))

    def _shuffled(self, count: int) -> Tensor:
        return torch.randperm(count, generator=self.random, device=self.hardware.device)

    def _choose(self, epoch: int) -> Tensor:
        """The epoch's images in a random order. When some are skipped, easy ones go first."""
        size, count = self.plan.sizes[epoch], len(self.margins)
        if epoch == 0 or not self.recipe.skip_easy:
            return self._shuffled(count)[:size]
        ease = self.margins.argsort(stable=True).argsort() / count  # Rank, in 0..1.
        chosen = torch.multinomial(torch.exp(-FOCUS * ease), size, generator=self.random)
        return chosen[self._shuffled(size)]

    def _record(self, slots: Tensor, logits: Tensor, scale: float, started: float) -> None:
        labels = self.labels[slots % len(self.labels)]
        rival = logits.scatter(1, labels[:, None], -math.inf).amax(1)
        margins = logits.gather(1, labels[:, None])[:, 0] - rival
        self.margins[slots] = margins.lerp(self.margins[slots], MEMORY if self.history else 0.0)
        loss, accuracy, _, _ = _scores(logits, labels)  # Waits for a GPU, so the clock is right.
        seconds = time.perf_counter() - started
        pieces = torch.arange(len(labels)).chunk(20) if len(self.plan.sizes) <= 3 else ()
        within = [_scores(logits[piece], labels[piece])[:2] for piece in pieces]
        validation = _scores(self.validation_logits(), self.validation_labels)
        if not math.isfinite(loss + validation[0]):
            raise InkdigitError(
                f"The loss diverged in epoch {len(self.history) + 1}. Lower the optimiser's rate."
            )
        self.history.append(
            Epoch(
                epoch=len(self.history) + 1,
                images=len(slots),
                seconds=seconds,
                rate=self.recipe.optimiser.rate * scale,
                loss=loss,
                accuracy=accuracy,
                validation_loss=validation[0],
                validation_accuracy=validation[1],
                validation_precision=validation[2],
                validation_recall=validation[3],
                within=within,
            )
        )

    @torch.no_grad()
    def validation_logits(self) -> Tensor:
        self.network.eval()
        parts = torch.split(self.validation_images, 256)
        return torch.cat([self._logits(to_pixels(part)) for part in parts])


def _scores(logits: Tensor, labels: Tensor) -> tuple[float, float, float, float]:
    """Loss, accuracy, precision and recall. As in Keras, the last two count answers above 50%."""
    confidence, answers = logits.softmax(1).max(1)
    right, claimed = answers == labels, confidence > 0.5
    hits = int((right & claimed).sum())
    loss = functional.cross_entropy(logits, labels).item()
    return (
        loss,
        int(right.sum()) / len(labels),
        hits / max(1, int(claimed.sum())),
        hits / len(labels),
    )
