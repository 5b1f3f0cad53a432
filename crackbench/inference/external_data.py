"""The weights that an ONNX file keeps in other files, which must lie in its own folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

from crackbench.errors import CrackbenchError, describe


def with_weights_inside(path: Path, content: bytes) -> bytes:
    """Return an ONNX file's content with all its weights, so that it names no other file."""
    model, folder = onnx.load_from_string(content), path.parent.resolve()
    if not (external := list(filter(uses_external_data, _tensors(model)))):
        return content
    for tensor in external:
        name = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
        try:
            if not (folder / name).resolve().is_relative_to(folder):
                raise ValueError("it lies outside the model's folder, or is a link that leads out")
            load_external_data_for_tensor(tensor, str(folder))
        except Exception as error:
            raise CrackbenchError(
                f"{path} keeps weights in {name}, which cannot be read ({describe(error)}).\n"
                "Copy that file beside it, or export the model again as one file."
            ) from error
        tensor.data_location = onnx.TensorProto.DEFAULT
        tensor.ClearField("external_data")
    return bytes(model.SerializeToString())


def _tensors(part: Any) -> Iterator[onnx.TensorProto]:
    """Yield every tensor in a part of a model. onnx's own search misses the sparse ones."""
    if isinstance(part, onnx.TensorProto):
        yield part
        return
    for field, value in part.ListFields():
        if field.message_type:
            for child in value if isinstance(value, Sequence) else [value]:
                yield from _tensors(child)
