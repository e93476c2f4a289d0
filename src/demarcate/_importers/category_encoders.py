"""category_encoders, whose encoders replace some columns of a frame and pass the others on."""

from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.features import OPAQUE, Lineage, Vocabulary
from demarcate._importers.trust import library_class
from demarcate._tables.labels import plain_values

_WITHOUT_VOCABULARY = ("HashingEncoder", "MultiHotEncoder")
"""These tell apart values that they never saw whole."""


def trace_encoder(step: Any, lineage: Lineage) -> Lineage:
    kind = library_class(step, "category_encoders")
    inputs, outputs = list(step.feature_names_in_), list(step.get_feature_names_out())
    if len(set(outputs)) < len(outputs):
        raise NotExact("two outputs have one name")
    lineage = lineage.sized(len(inputs))
    composites = getattr(step, "composite_members_", {})
    encoded = [name for name in inputs if name in step.cols or any(name in each for each in composites.values())]
    passed = {name: position for position, name in enumerate(inputs) if name not in encoded}
    if kind in _WITHOUT_VOCABULARY or composites:
        blend = lineage.select([*map(inputs.index, encoded)]).mixed(OPAQUE, kind)
        lineage = Lineage.side_by_side([lineage, blend])
        sources = [passed.get(name, len(inputs)) for name in outputs]
    else:
        lineage = lineage.encoded({inputs.index(name): _vocabulary(step, kind, name) for name in encoded})
        sources = [passed[name] if name in passed else inputs.index(_source(step, name)) for name in outputs]
    to_gap = step.handle_unknown == "return_nan"
    return replace(lineage.select(np.array(sources, dtype=int)), makes_gaps=lineage.makes_gaps or to_gap)


def _vocabulary(step: Any, kind: str, column: Any) -> Vocabulary:
    """Most encoders first number a column's values with an ordinal encoder of their own."""
    step = getattr(step, "encoder_list", [step])[0]  # a summary is made of encoders that all know the same values
    coder: Any = getattr(step, "ordinal_encoder", None) or step
    tables = (
        coder.mapping if isinstance(coder.mapping, dict) else {each["col"]: each["mapping"] for each in coder.mapping}
    )
    if column not in tables:
        raise NotExact("a column has no table of categories")
    lumped = getattr(step, "min_group_lumping_", {}).get(column, {})
    groups = set(lumped.values())
    listed: Any = getattr(tables[column], "index", tables[column])
    words = [word for word in listed if word not in groups]
    return Vocabulary(kind, plain_values([*words, *lumped]), open=getattr(coder, "mapping_supplied", False))


def _source(step: Any, output: Any) -> Any:
    """The column that an output encodes. The encoder's tables may say, or else the output is named after it."""
    for table in step.mapping if isinstance(step.mapping, list) else []:
        if output in getattr(table["mapping"], "columns", ()):
            return table["col"]
    named = [column for column in step.cols if output == column or str(output).startswith(f"{column}_")]
    if not named:
        raise NotExact("an output belongs to no column")
    return max(named, key=lambda column: len(str(column)))
