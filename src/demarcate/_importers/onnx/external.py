"""Tensors whose values lie in other files. ONNX Runtime would open any that are left in a model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.message import Message  # type: ignore[import-untyped, unused-ignore]
from onnx import TensorProto, external_data_helper


def other_files(model: Any) -> set[str]:
    return {entry.value for tensor in _outside(model) for entry in tensor.external_data if entry.key == "location"}


def take_in(model: Any, folder: Path) -> None:
    """Move the values into the model. onnx refuses places outside the folder."""
    for tensor in _outside(model):
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))
        tensor.data_location = TensorProto.DEFAULT
        del tensor.external_data[:]


def _outside(message: Any) -> Iterator[Any]:
    """Follows every field of the format, since onnx's own search leaves out sparse tensors and more."""
    if isinstance(message, TensorProto):
        if message.data_location == TensorProto.EXTERNAL:
            yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for each in [value] if isinstance(value, Message) else value:
                yield from _outside(each)
