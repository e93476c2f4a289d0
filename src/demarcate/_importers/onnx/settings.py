"""The attributes of an ONNX node."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from demarcate._types import Label

Settings = dict[str, Any]


def settings_of(node: Any) -> Settings:
    """A node's attributes, with tensors as arrays. Trees give doubles under names that end in `_as_tensor`."""
    return {each.name.removesuffix("_as_tensor"): _value(each) for each in node.attribute}


def _value(attribute: Any) -> Any:
    if attribute.name.startswith(("nodes_", "class_")) and attribute.type in (attribute.INTS, attribute.FLOATS):
        return np.asarray(attribute.ints or attribute.floats)  # long, so not by way of a list
    value = helper.get_attribute_value(attribute)
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else value


def class_labels(settings: Settings) -> list[Label]:
    names = [name.decode(errors="replace") for name in settings.get("classlabels_strings", [])]
    return names or [*settings.get("classlabels_ints", []), *settings.get("classlabels_int64s", [])]
