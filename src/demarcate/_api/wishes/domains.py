"""Choose the domain that a call of `nearest` works within."""

import copy
from dataclasses import replace

import numpy as np

from demarcate._api.wishes.options import Wishes
from demarcate._domain.domain import ColumnDomain, Domain, domain_of, domain_of_types, free_domain, of_type
from demarcate._domain.evidence import whole_columns
from demarcate._domain.one_hot import is_one_hot
from demarcate._errors import InputError, listing
from demarcate._forms.categories import known_codes
from demarcate._forms.predictor import Predictor
from demarcate._tables.schema import Schema
from demarcate._tables.table import Table


def choose_domain(wishes: Wishes, predictor: Predictor, rows: Table, data: Table | None) -> Domain:
    """A domain of the call's own, with an entry for each of the model's columns."""
    if isinstance(wishes.domain, Domain):
        return _for_columns(wishes.domain, rows.schema)
    if wishes.free or data is None:
        domain = free_domain(rows.schema) if wishes.free else domain_of_types(rows.schema)
    else:
        domain = domain_of(data)
        if data is not rows:
            _admit(rows, domain)
    for position, column in enumerate(rows.schema.columns):
        if domain[column.key].kind == "category":  # a row may move to any that the model knows, even if data lacks it
            domain[column.key].categories = [column.decode(code) for code in known_codes(predictor, position)]
    return domain


def _admit(rows: Table, domain: Domain) -> None:
    """Drop what `data` suggested, but the rows themselves disprove."""
    for key, whole in zip(rows.schema.keys, whole_columns(rows), strict=True):
        if domain[key].kind in ("whole", "boolean") and not whole:
            domain[key].kind = "number"
    for groups in (domain.one_hot, domain.one_hot_or_none):
        groups[:] = [group for group in groups if is_one_hot(rows.values[:, rows.schema.positions(group)]).all()]


def _for_columns(given: Domain, schema: Schema) -> Domain:
    """Columns are matched by name, or by position if either side has no names."""
    unnamed = list(range(len(schema)))
    by_position = len(given) == len(schema) and unnamed in (list(given), schema.keys)
    own_keys = dict(zip(given, schema.keys, strict=True)) if by_position else {key: key for key in schema.keys}
    entries = {own_keys[key]: copy.deepcopy(entry) for key, entry in given.items() if key in own_keys}
    if missing := [key for key in schema.keys if key not in entries]:
        raise InputError(f"The domain lacks the column {listing(missing)}. Its columns are {listing(given)}.")
    domain = Domain({column.key: _as_model_reads(entries[column.key], of_type(column)) for column in schema.columns})
    domain.source = given.source
    for own, groups in ((domain.one_hot, given.one_hot), (domain.one_hot_or_none, given.one_hot_or_none)):
        for group in groups:
            kept = [own_keys[key] for key in group if key in own_keys]
            # Without one of its columns, a row may have none of the others.
            (own if len(kept) == len(group) else domain.one_hot_or_none).extend([kept] if len(kept) > 1 else [])
    return domain


def _as_model_reads(entry: ColumnDomain, by_type: ColumnDomain) -> ColumnDomain:
    """Numbers that the model encodes are categories to it: those within the range."""
    if by_type.kind != "category" or entry.kind not in ("number", "whole"):
        return entry
    low, high = -np.inf if entry.low is None else entry.low, np.inf if entry.high is None else entry.high
    within = [each for each in by_type.categories or () if isinstance(each, str) or low <= each <= high]
    return replace(by_type, categories=within)
