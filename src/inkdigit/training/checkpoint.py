"""Checkpoints: tensors and a JSON record in one safetensors file, with no pickle."""

from pathlib import Path
from typing import TypeVar

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import write_file
from inkdigit.runtime.versions import require_readable

FORMAT_VERSION = 1

Record = TypeVar("Record")


def save_checkpoint(path: Path, module: nn.Module, record: object) -> None:
    # Copies, since the format refuses tensors that share memory, as tied weights do.
    tensors = {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in module.state_dict().items()
    }
    header = {"format_version": str(FORMAT_VERSION), "record": msgspec.json.encode(record).decode()}
    write_file(path, safetensors.torch.save(tensors, header))


def load_checkpoint(path: Path, kind: type[Record]) -> tuple[dict[str, Tensor], Record]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = file.metadata() or {}
        require_readable(int(header["format_version"]), FORMAT_VERSION, path)
        return safetensors.torch.load_file(path), msgspec.json.decode(header["record"], type=kind)
    except (safetensors.SafetensorError, msgspec.MsgspecError, KeyError, ValueError) as error:
        raise InkdigitError(f"{path} is damaged. Start the run again in a new folder.") from error
