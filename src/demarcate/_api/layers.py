"""`layer=`: the output of a torch model's inner layer as the space, and the rest of the network as the model."""

from dataclasses import dataclass
from typing import Any

from demarcate._errors import InputError
from demarcate._importers.trust import library_of
from demarcate._tables.reading import read_rows
from demarcate._tables.table import Table
from demarcate._types import Rows


@dataclass(frozen=True, eq=False)
class InnerLayer:
    """`source` holds the user's own rows, and `cut` turns such rows into the layer's outputs."""

    name: str
    source: Table
    cut: Any

    @classmethod
    def of(cls, model: Any, name: str, X: Rows | None) -> "InnerLayer":
        if not library_of(model, "torch") or library_of(model, "keras") or not hasattr(model, "named_modules"):
            raise InputError(f"layer= names a submodule of a torch model, but this is a {type(model).__name__}.")
        if X is None:
            raise InputError("layer= needs X, to see where rows lie in that layer's output.")
        from demarcate._importers.torch.layers import Cut

        source = read_rows(X)
        return cls(str(name), source, Cut(model, str(name), source))

    def takes(self, table: Table) -> bool:
        """Whether these are rows for the whole model, as opposed to outputs of the layer."""
        return len(table.schema) == len(self.source.schema)

    def outputs(self, table: Table) -> Table:
        inner = read_rows(self.cut.outputs(table.recoded(self.source.schema)))
        return Table(inner.schema, inner.values, table.index)
