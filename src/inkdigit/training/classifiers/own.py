"""Train a user's own `torch.nn.Module`."""

import copy
import logging
import warnings

import onnx
import torch
from torch import Tensor, nn

from inkdigit.model.layers import OwnNetwork
from inkdigit.model.recipe import AnyRecipe, Recipe
from inkdigit.runtime.errors import InkdigitError, UsageError, needs_extra


class Own(nn.Module):
    """A copy of the module, so that the user's is left as it was."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = copy.deepcopy(module)

    def forward(self, pixels: Tensor) -> Tensor:
        # Strides as a fresh tensor's. Others would spread to layers whose output is `view`ed.
        logits: Tensor = self.module(pixels.flatten(1).view(-1, 1, 28, 28))
        return logits

    def require_usable(self, classes: int) -> None:
        """Fail before the training, not after it."""
        device = next(self.parameters()).device
        try:
            with torch.no_grad():
                shape = list(self.eval()(torch.zeros(2, 1, 28, 28, device=device)).shape)
        except Exception as error:  # It is the user's code.
            cause = f"{error}\n".splitlines()[0]
            raise UsageError(f"The network fails on pixels [2, 1, 28, 28]: {cause}") from error
        if shape != [2, classes]:
            raise UsageError(f"The network must give logits [2, {classes}], and gave {shape}.")
        self.to_onnx()

    def to_onnx(self) -> onnx.ModelProto:
        with needs_extra("train", "Training your own network"):
            import onnxscript  # noqa: F401 - PyTorch's exporter needs it.
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore"):
                program = torch.onnx.export(
                    Own(self.module).cpu().eval(),
                    (torch.zeros(2, 1, 28, 28),),
                    dynamic_shapes=({0: "N"},),
                    opset_version=18,  # The oldest that it writes.
                    verbose=False,
                )
        except torch.onnx.OnnxExporterError as error:
            raise InkdigitError(
                "The network cannot be exported to ONNX. Use no Python `if` on a tensor's values."
            ) from error
        assert program is not None
        return program.model_proto


def recipe_for(module: object, settings: AnyRecipe) -> Recipe:
    """The settings, with the module in place of their layers."""
    if not isinstance(module, nn.Module):
        raise UsageError(f"`network` must be a torch.nn.Module, not {type(module).__name__}.")
    if not isinstance(settings, Recipe):
        raise UsageError(f"{settings.name} is an ensemble. With a network, name a single recipe.")
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise UsageError("The network has no parameters to train.")
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise UsageError("The network has lazy layers. Call it once on a batch first.")
    name, count = type(module).__name__, sum(each.numel() for each in module.parameters())
    return settings.changed(
        name=name,
        description="",
        layers=[OwnNetwork(name, count)],
        digit_width=0,
        shifted_views=False,
    )
