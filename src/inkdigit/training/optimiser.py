"""The optimisers.

`torch.optim`'s classes are not used: building any of them imports the compiler stack, which takes
about as long as the quick recipe trains, and its Muon computes in bfloat16 on every processor.
"""

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from inkdigit.model.recipe import Optimiser

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients for Muon.


class NetworkOptimiser(nn.Module):
    """Updates a network's parameters. Its state is buffers, so it checkpoints as a module does."""

    def __init__(self, network: nn.Module, settings: Optimiser, dtype: torch.dtype) -> None:
        super().__init__()
        self.settings, self.dtype = settings, dtype
        everything: list[Tensor] = [each for each in network.parameters() if each.requires_grad]
        weights = {id(m.weight) for m in network.modules() if isinstance(m, nn.Conv2d | nn.Linear)}
        self.matrices = [each for each in everything if id(each) in weights]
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
        if settings.type in ("adam", "muon"):
            self._adam(gradients, rate, step)
        else:
            for parameter, gradient, mean, square in zip(
                self.others, gradients, self.means, self.squares, strict=True
            ):
                self._update(parameter, gradient, mean, square, rate)
        self._muon(muon_rate)
        for parameter in (*self.others, *self.by_muon):
            parameter.grad = None

    def _update(
        self, parameter: Tensor, gradient: Tensor, mean: Tensor, square: Tensor, rate: float
    ) -> None:
        """RMSprop, Adadelta or SGD. One over a root is quicker to compute than the root."""
        settings, decay = self.settings, self.settings.square_decay
        if settings.type == "sgd":
            ahead = mean.mul_(settings.momentum).add_(gradient) if settings.momentum else gradient
            parameter.add_(ahead, alpha=-rate)
            return
        scale = (
            square.mul_(decay)
            .addcmul_(gradient, gradient, value=1 - decay)
            .add(settings.epsilon)
            .rsqrt_()
        )
        if settings.type == "rmsprop":
            parameter.addcmul_(gradient, scale, value=-rate)
            return
        update = gradient.div_(mean.add(settings.epsilon).rsqrt_()).mul_(scale)
        mean.mul_(decay).addcmul_(update, update, value=1 - decay)
        parameter.add_(update, alpha=-rate)

    def _adam(self, gradients: list[Tensor], rate: float, step: int) -> None:
        settings = self.settings
        adam(
            self.others,
            gradients,
            self.means,
            self.squares,
            max_exp_avg_sqs=[],
            state_steps=list(gradients[0].new_full((len(gradients),), step).unbind()),
            fused=True,
            lr=rate,
            beta1=settings.momentum,
            beta2=settings.square_decay,
            # As in Keras, epsilon is added before the squares' bias is corrected.
            eps=settings.epsilon / (1 - settings.square_decay ** (step + 1)) ** 0.5,
            weight_decay=0,
            amsgrad=False,
            maximize=False,
        )

    def _muon(self, rate: float) -> None:
        momentum = self.settings.momentum
        for weight, velocity in zip(self.by_muon, self.velocities, strict=True):
            gradient = _gradient(weight)
            velocity.mul_(momentum).add_(gradient)
            ahead = gradient.add_(velocity, alpha=momentum)  # Nesterov
            update = _orthogonalise(ahead.flatten(1).to(self.dtype))
            weight.add_(update.reshape(weight.shape), alpha=-rate)


def _gradient(parameter: Tensor) -> Tensor:
    """A user's network may have a layer that it never calls."""
    return torch.zeros_like(parameter) if parameter.grad is None else parameter.grad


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
