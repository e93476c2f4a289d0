"""What a graph does to a row that no form holds: rounding it, and filling its gaps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import ValueInfoProto, helper
from scipy import sparse

from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE, MONOTONE, OPAQUE, Lineage
from demarcate._importers.onnx.runner import Runner
from demarcate._importers.onnx.settings import Settings
from demarcate._importers.tensors import Tensor
from demarcate._types import Array, Rows


@dataclass(frozen=True, eq=False)
class Truncation:
    """Inputs of an integer type lose their fractions. `whole` marks them."""

    whole: Array

    def transform(self, rows: Any) -> Array:
        values = np.asarray(rows, float).reshape(len(rows), -1)
        return np.where(self.whole, np.trunc(values), values)

    def trace(self, lineage: Lineage) -> Lineage:
        inputs = [lineage.select([place]) for place in range(len(self.whole))]
        return Lineage.side_by_side(
            [
                own.bent(MONOTONE, "the cast to integers") if cut else own
                for own, cut in zip(inputs, self.whole, strict=True)
            ]
        )


@dataclass(frozen=True, eq=False)
class Imputer:
    settings: Settings

    def transform(self, rows: Any) -> Array:
        values, missing = np.asarray(rows, float), self.settings.get("replaced_value_float", 0.0)
        return np.where(
            np.isnan(values) if np.isnan(missing) else values == missing, self.settings["imputed_value_floats"], values
        )

    def trace(self, lineage: Lineage) -> Lineage:
        return lineage if fills_only_gaps(self.settings) else lineage.bent(OPAQUE, "Imputer")


def fills_only_gaps(imputer: Settings) -> bool:
    return bool(np.isnan(imputer.get("replaced_value_float", 0.0)))


@dataclass(frozen=True, eq=False)
class Prelude:
    """The nodes in front of a tree ensemble. The runtime runs them, since exact cuts need its own rounding.

    `sources` lists the columns that each of their outputs is affine in.
    """

    runner: Runner
    sources: list[Array]

    @classmethod
    def of(cls, proto: Any, nodes: list[Any], output: str, value: Tensor) -> "Prelude":
        """`value` is the symbolic tensor that the `nodes` give as `output`, for one row."""
        if list(value.values.terms) != [0]:
            raise NotExact("the trees' inputs are not linear in the row")
        needed = {output}
        for node in reversed(nodes):
            needed |= set(node.input) if needed.intersection(node.output) else set()
        kept = [node for node in nodes if needed.intersection(node.output)]
        graph = helper.make_graph(
            kept, "prelude", proto.graph.input, [ValueInfoProto(name=output)], proto.graph.initializer
        )
        model = helper.make_model(graph, opset_imports=proto.opset_import, ir_version=proto.ir_version)
        used = sparse.csr_array(value.values.terms[0] != 0)
        return cls(Runner(model.SerializeToString()), np.split(used.indices, used.indptr[1:-1]))

    def transform(self, rows: Rows) -> Array:
        return self.runner(rows)

    def trace(self, lineage: Lineage) -> Lineage:
        name, parts = "the graph in front of the trees", [lineage.select(own) for own in self.sources]
        return Lineage.side_by_side(
            [part.bent(AFFINE, name) if len(part.shapes) == 1 else part.mixed(AFFINE, name) for part in parts]
        )
