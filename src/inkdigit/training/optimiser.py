"""The optimisers.

`torch.optim` is not used: building any of its optimisers imports the compiler stack, which takes
about as long as the quick recipe trains, and its Muon computes in bfloat16 on every processor.
"""

import torch
from torch import Tensor, nn

from inkdigit.model.recipe import Optimiser

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients for Muon.


class Stepper(nn.Module):
    """Updates a network's parameters. Its state is buffers, so it checkpoints as a module does."""

    def __init__(self, network: nn.Module, settings: Optimiser, dtype: torch.dtype) -> None:
        super().__init__()
        self.settings, self.dtype = settings, dtype
        everything: list[Tensor] = list(network.parameters())
        self.matrices: list[Tensor] = [
            module.weight
            for module in network.modules()
            if isinstance(module, nn.Conv2d | nn.Linear)
        ]
        # The first and last layers map to and from few dimensions, where Muon does not help.
        self.by_muon = self.matrices[1:-1] if settings.type == "muon" else []
        self.others = [p for p in everything if all(p is not q for q in self.by_muon)]
        self.velocities = self._state("velocity", self.by_muon)
        self.means = self._state("mean", self.others)  # For Adadelta, the updates' mean squares.
        self.squares = self._state("square", self.others)

    def _state(self, name: str, parameters: list[Tensor]) -> list[Tensor]:
        tensors = [torch.zeros_like(parameter) for parameter in parameters]
        for index, tensor in enumerate(tensors):
            self.register_buffer(f"{name}{index}", tensor)
        return tensors

    @torch.no_grad()
    def step(self, step: int, scale: float) -> None:
        """Apply and clear the gradients, at `scale` times the full rates. Steps count from 0."""
        settings = self.settings
        rate, muon_rate = settings.rate * scale, settings.muon_rate * scale
        if settings.weight_decay:
            for weight in self.matrices:
                by_muon = any(weight is other for other in self.by_muon)
                weight.mul_(1 - (muon_rate if by_muon else rate) * settings.weight_decay)
        gradients = [_gradient(parameter) for parameter in self.others]
        match settings.type:
            case "adam" | "muon":
                self._adam(gradients, rate, step + 1)
            case "rmsprop":
                self._track_squares(self.squares, gradients)
                torch._foreach_addcmul_(self.others, gradients, self._scales(self.squares), -rate)
            case "adadelta":
                self._adadelta(gradients, rate)
            case "sgd":
                self._sgd(gradients, rate)
        self._muon(muon_rate)
        for parameter in (*self.others, *self.by_muon):
            parameter.grad = None

    def _track_squares(self, squares: list[Tensor], values: list[Tensor]) -> None:
        torch._foreach_mul_(squares, self.settings.square_decay)
        torch._foreach_addcmul_(squares, values, values, 1 - self.settings.square_decay)

    def _scales(self, squares: list[Tensor]) -> list[Tensor]:
        """One over the roots, which is quicker to compute than the roots."""
        scales = list(torch._foreach_add(squares, self.settings.epsilon))
        torch._foreach_rsqrt_(scales)
        return scales

    def _adam(self, gradients: list[Tensor], rate: float, count: int) -> None:
        settings = self.settings
        counts = [gradients[0].new_full((), count)] * len(gradients)
        torch._fused_adam_(
            *(self.others, gradients, self.means, self.squares, [], counts),
            lr=rate,
            beta1=settings.momentum,
            beta2=settings.square_decay,
            # As in Keras, epsilon is added before the squares' bias is corrected.
            eps=settings.epsilon / (1 - settings.square_decay**count) ** 0.5,
            weight_decay=0,
            amsgrad=False,
            maximize=False,
        )

    def _adadelta(self, gradients: list[Tensor], rate: float) -> None:
        self._track_squares(self.squares, gradients)
        torch._foreach_div_(gradients, self._scales(self.means))
        torch._foreach_mul_(gradients, self._scales(self.squares))
        self._track_squares(self.means, gradients)
        torch._foreach_add_(self.others, gradients, alpha=-rate)

    def _sgd(self, gradients: list[Tensor], rate: float) -> None:
        if self.settings.momentum:
            torch._foreach_mul_(self.means, self.settings.momentum)
            torch._foreach_add_(self.means, gradients)
            gradients = self.means
        torch._foreach_add_(self.others, gradients, alpha=-rate)

    def _muon(self, rate: float) -> None:
        momentum = self.settings.momentum
        for weight, velocity in zip(self.by_muon, self.velocities, strict=True):
            gradient = _gradient(weight)
            velocity.mul_(momentum).add_(gradient)
            ahead = gradient.add_(velocity, alpha=momentum)  # Nesterov
            update = _orthogonalise(ahead.flatten(1).to(self.dtype))
            weight.add_(update.reshape(weight.shape), alpha=-rate)


def _gradient(parameter: Tensor) -> Tensor:
    assert parameter.grad is not None
    return parameter.grad


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1 with three Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-8)
    for _ in range(3):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
