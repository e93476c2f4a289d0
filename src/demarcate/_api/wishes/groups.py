"""Let the engines see each one-hot group as a single category."""

from dataclasses import replace

import numpy as np

from demarcate._api.wishes.options import Wishes
from demarcate._domain.domain import Domain
from demarcate._domain.one_hot import FoldedSchema, Group
from demarcate._errors import InputError, listing
from demarcate._forms.features import UNUSED
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._tables.schema import Schema
from demarcate._tables.table import Table
from demarcate._types import Array


def state_groups(wishes: Wishes, domain: Domain, seen: list[Table]) -> None:
    """Put the groups that `one_hot` lists in place of the domain's own. `seen` shows whether a row may have no 1."""
    if wishes.one_hot is None:
        return
    schema, listed = seen[0].schema, [wishes.one_hot] if isinstance(wishes.one_hot, str) else list(wishes.one_hot)
    if listed and not any(np.ndim(each) for each in listed):
        listed = [listed]
    domain.one_hot, domain.one_hot_or_none = [], []
    for group in map(schema.positions, listed):
        always = all(table.values[:, group].any(axis=1).all() for table in seen)
        (domain.one_hot if always else domain.one_hot_or_none).append([schema.keys[position] for position in group])


def fold_groups(predictor: Predictor, moves: Moves, domain: Domain, held: list[int]) -> tuple[Predictor, Moves]:
    """`held` are the columns that the user has fixed. To fix one column of a group is to fix them all."""
    groups = one_hot_groups(predictor.schema, domain)
    if not groups:
        return predictor, moves
    names = ("scale", "low", "high", "usual_low", "usual_high", "fixed", "direction", "whole", "categorical", "step")
    arrays, allowed = {name: getattr(moves, name).copy() for name in names}, dict(moves.allowed)
    moving = [group for group in groups if set(held).isdisjoint(group.positions)]
    for group in groups:
        own, first = group.positions, group.positions[0]
        arrays["fixed"][own] = True
        if group in moving:
            _require_plain(predictor.schema, moves, own)
            for name, value in zip(
                names[1:], (-np.inf, np.inf, -np.inf, np.inf, True, 0, False, False, 0), strict=True
            ):
                arrays[name][own] = value
            arrays["fixed"][first], arrays["categorical"][first] = False, True
            allowed = {position: codes for position, codes in allowed.items() if position not in own}
            allowed[first] = _choices(predictor.schema, moves, group)
    float32 = moves.float32[~(arrays["fixed"] | arrays["categorical"])[moves.float32]]
    return folded_predictor(predictor, moving), replace(moves, allowed=allowed, float32=float32, **arrays)


def one_hot_groups(schema: Schema, domain: Domain) -> list[Group]:
    groups, taken = [], set[int]()
    for listed, may_be_empty in ((domain.one_hot, False), (domain.one_hot_or_none, True)):
        for keys in listed:
            own = schema.positions(keys)
            binary = all(schema.columns[position].categories in (None, (0, 1)) for position in own)
            if len(set(own) - taken) < max(len(own), 2) or not binary:
                raise InputError(
                    f"{listing(keys)} cannot be a one-hot group. It needs two or more 0/1 columns that are in no other."
                )
            taken |= set(own)
            groups.append(Group(own, may_be_empty, schema.columns[own[0]]))
    return groups


def _choices(schema: Schema, moves: Moves, group: Group) -> Array:
    """Which column may hold the 1. An encoder may have met a rare one only at 0."""
    codes = np.arange(len(group.positions) + group.may_be_empty)
    possible = np.ones(len(codes), dtype=bool)
    for place, position in enumerate(group.positions):
        if position in moves.allowed:
            known = [*map(schema.columns[position].decode, moves.allowed[position])]
            possible &= np.where(codes == place, 1 in known, 0 in known)
    return codes[possible]


def _require_plain(schema: Schema, moves: Moves, positions: list[int]) -> None:
    for position in positions:
        listed = np.isfinite(moves.high[position]) and len(moves.allowed.get(position, (0, 1))) < 2
        narrowed = moves.low[position] > 0 or moves.high[position] < 1 or listed
        if narrowed or moves.direction[position] or moves.rules.weights[:, position].any():
            raise InputError(
                f"{schema.keys[position]!r} is in a one-hot group, so it takes no limit, direction or rule of its own. "
                "Fix the group, or pass one_hot=[] to move its columns one by one."
            )


def folded_predictor(predictor: Predictor, groups: list[Group]) -> Predictor:
    if not groups:
        return predictor
    lineage, members = predictor.lineage, {position for group in groups for position in group.positions}
    shapes, blame = lineage.shapes.copy(), dict(lineage.blame)
    for group in groups:
        first, *later = group.positions
        shapes[:, first], shapes[:, later] = shapes[:, group.positions].max(axis=1), UNUSED
        for position in blame.keys() & later:
            blame.setdefault(first, blame[position])
    vocabularies = tuple(own for own in lineage.vocabularies if members.isdisjoint(own.columns))
    lineage = replace(lineage, shapes=shapes, blame=blame, vocabularies=vocabularies)
    return replace(predictor, schema=FoldedSchema.of(predictor.schema, groups), lineage=lineage)
