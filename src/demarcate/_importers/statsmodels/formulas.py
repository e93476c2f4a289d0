"""The design matrix of a formula, as patsy or formulaic makes it, and how its terms depend on the user's columns."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw

from demarcate._forms.features import AFFINE, OPAQUE, Lineage, Vocabulary
from demarcate._tables.containers import container_of
from demarcate._tables.labels import plain_values
from demarcate._types import Array, Rows

_AFFINE_CALLS = ("I", "center", "scale", "standardize")


@dataclass(frozen=True)
class _Factor:
    """`code` is a Python expression, and `levels` its categories if it has any."""

    code: str
    levels: Sequence[Any] | None


class Formula:
    """`keys` are the columns that its right-hand side reads."""

    def __init__(self, results: Any) -> None:
        self._results, self._terms = results, _terms(results.model.data)
        trees = [ast.parse(factor.code, mode="eval") for factors, _ in self._terms for factor in factors]
        read = {_name(node) for tree in trees for node in ast.walk(tree)}
        self.keys = [key for key in results.model.data.frame if key in read]
        self.width = len(self.keys)

    def as_exog(self, rows: Rows) -> Rows:
        """A pandas frame with no category types, whose lists of categories would have to match the formula's."""
        frame = rows if container_of(rows) == "pandas" else nw.from_native(rows, eager_only=True).to_pandas()
        listed = {key: object for key, dtype in frame.dtypes.items() if dtype == "category"}
        return frame.astype(listed) if listed else frame

    def transform(self, rows: Rows) -> Array:
        return self._results._transform_predict_exog(self.as_exog(rows))[0]

    def trace(self, lineage: Lineage) -> Lineage:
        return Lineage.side_by_side([self._trace_term(factors, lineage).sized(size) for factors, size in self._terms])

    def _trace_term(self, factors: list[_Factor], lineage: Lineage) -> Lineage:
        parts = [self._trace_factor(factor, lineage) for factor in factors]
        if len(parts) < 2:
            return parts[0] if parts else lineage.select([]).mixed(AFFINE, "the intercept")
        return Lineage.side_by_side(parts).mixed(OPAQUE, f"the term {':'.join(each.code for each in factors)}")

    def _trace_factor(self, factor: _Factor, lineage: Lineage) -> Lineage:
        tree, name = ast.parse(factor.code, mode="eval").body, f"the term {factor.code}"
        read = {_name(node) for node in ast.walk(tree)}
        own = lineage.select([place for place, key in enumerate(self.keys) if key in read])
        if factor.levels is None:
            return own.mixed(AFFINE if self._is_affine(tree) else OPAQUE, name)
        if _name(tree.args[0] if isinstance(tree, ast.Call) and _name(tree.func) == "C" else tree) in self.keys:
            return own.encoded({0: Vocabulary(name, plain_values(factor.levels))}).mixed(OPAQUE, name)
        return own.mixed(OPAQUE, name)

    def _is_affine(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Name(function), [inner], []) if function in _AFFINE_CALLS:
                return self._is_affine(inner)
            case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                return self._is_affine(left) and self._is_affine(right)
            case ast.BinOp(inner, ast.Mult() | ast.Div(), ast.Constant()) | ast.BinOp(
                ast.Constant(), ast.Mult(), inner
            ):
                return self._is_affine(inner)
            case ast.UnaryOp(ast.USub(), inner):
                return self._is_affine(inner)
        return isinstance(node, ast.Constant) or _name(node) in self.keys


def _name(node: ast.AST) -> Any:
    """The variable that a node names, plainly or as Q("…")."""
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(name)]):
            return name
    return None


def _terms(data: Any) -> list[tuple[list[_Factor], int]]:
    """The factors of each term, and its number of columns in the design matrix."""
    spec = getattr(data, "model_spec", None) or data.design_info
    if hasattr(spec, "factor_infos"):
        return [
            (
                [_Factor(each.name(), spec.factor_infos[each].categories) for each in term.factors],
                span.stop - span.start,
            )
            for term, span in spec.term_slices.items()
        ]
    return [
        ([_formulaic_factor(each, spec) for each in term.factors if each.expr != "1"], len(places))
        for term, places in spec.term_indices.items()
    ]


def _formulaic_factor(factor: Any, spec: Any) -> _Factor:
    code = f"`{factor.expr}`" if factor.eval_method.value == "lookup" else factor.expr
    _, state = spec.encoder_state.get(factor.expr, (None, {}))
    return _Factor(re.sub(r"`([^`]*)`", lambda quoted: f"Q({quoted[1]!r})", code), state.get("categories"))
