"""Give a finished run's network back as a `torch.nn.Module`."""

import torch
from torch import nn

from inkdigit.model.combine import networks_in
from inkdigit.model.layers import OwnNetwork
from inkdigit.model.recipe import recipe_of
from inkdigit.model.run_folder import CHECKPOINT_FILE, Run
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.training.checkpoint import load_checkpoint
from inkdigit.training.classifiers.network import build_network
from inkdigit.training.classifiers.own import Own
from inkdigit.training.classifiers.schedule import Epoch
from inkdigit.training.export import import_weights

KEPT = "kept.0.module."  # Before the names of a user's own weights, in a checkpoint.


def network_of(run: Run, like: nn.Module | None, member: int) -> nn.Module:
    model = run.model
    members = list(networks_in(model.metadata))
    if not 1 <= member <= len(members):
        raise UsageError(f"There is no member {member}. Use 1 to {len(members)}.")
    prefix, metadata = members[member - 1]
    (recipe,) = recipe_of(metadata.recipe).networks()
    match recipe.layers:
        case [OwnNetwork(name)]:
            if not isinstance(like, nn.Module):
                raise UsageError(f"A run stores weights and no code. Give a new {name} as `like`.")
            return _with_kept_weights(Own(like).module, run).eval()
    network = build_network(recipe, len(model.classes), torch.Generator())
    import_weights(network, model, prefix)
    return network.eval()


def _with_kept_weights(module: nn.Module, run: Run) -> nn.Module:
    tensors, _ = load_checkpoint(run.folder / CHECKPOINT_FILE, list[Epoch])
    own = {name.removeprefix(KEPT): each for name, each in tensors.items() if name.startswith(KEPT)}
    try:
        module.load_state_dict(own)
    except RuntimeError as error:
        raise InkdigitError(f"{run.folder} has other layers than this network.") from error
    return module
