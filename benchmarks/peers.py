"""Exact peers for the nearest point. Each returns a distance or some points, and whether it was proved in time."""

import time
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

PATIENCE = 2.0


def with_treecf(model: Any, width: int) -> Any:
    import treecf

    explainer = treecf.Explainer(model, normalizers=np.ones(width))

    def solve(x: Any, own: int) -> tuple[float, bool]:
        kind = treecf.Target.probability if hasattr(model, "get_booster") else treecf.Target.raw
        target = kind(op="<=" if own else ">=", value=0.5 if own else 0.5 + 1e-9)
        found = explainer.explain(
            x, target, backend="exact", time_budget_s=PATIENCE, node_budget=10**12, warm_start=False
        )
        return getattr(found, "distance", np.inf), getattr(found, "proof", "") == "optimal"

    return solve


def with_veritas(model: Any, width: int) -> Any:
    import veritas

    trees = veritas.get_addtree(model, silent=True)
    if trees.num_leaf_values() == 2:
        trees = trees.contrast_classes(1, 0)

    def solve(x: Any, own: int) -> tuple[list[Any], bool]:
        sides = (trees, None) if own else (None, trees)
        start = time.perf_counter()
        search = veritas.VeritasRobustnessSearch(x, 4.0, *sides, num_steps=16, max_time=PATIENCE, silent=True)
        _, lower, upper = search.search()
        proved = upper - lower < 1e-3 and time.perf_counter() - start < PATIENCE
        return search.generated_examples, proved

    return solve


def tree_structure(form: Any) -> tuple[Any, Any, LinearConstraint]:
    """Kantchelian's formulation: the cuts, each a binary; the leaves, each a share; and what ties them together."""
    splits, leaves = np.flatnonzero(form.feature >= 0), np.flatnonzero(form.feature < 0)
    cuts, cut_of = np.unique(np.c_[form.feature[splits], form.threshold[splits]], axis=0, return_inverse=True)
    under = {leaf: [len(cuts) + n] for n, leaf in enumerate(leaves)}
    for node in splits[::-1]:
        under[node] = under[form.children[node, 0]] + under[form.children[node, 1]]
    rows = [(under[root], [], 0, 1, 1) for root in form.roots]
    for node, cut in zip(splits, cut_of.ravel(), strict=True):
        rows += [
            (under[form.children[node, 0]], [cut], -1, -np.inf, 0),
            (under[form.children[node, 1]], [cut], 1, -np.inf, 1),
        ]
    rows += [([n], [n + 1], -1, -np.inf, 0) for n in np.flatnonzero(np.diff(cuts[:, 0]) == 0)]
    entries = [
        (n, c, w)
        for n, (ones, others, sign, *_) in enumerate(rows)
        for cs, w in ((ones, 1), (others, sign))
        for c in cs
    ]
    row, column, weight = np.transpose(entries)
    structure = LinearConstraint(sparse.csr_array((weight, (row, column))), *np.array([each[3:] for each in rows]).T)
    return cuts, leaves, structure


def with_tree_milp(model: Any, width: int) -> Any:
    """For L1."""
    from demarcate._importers import import_model

    form = import_model(model).form
    cuts, leaves, structure = tree_structure(form)
    lead = np.r_[np.zeros(len(cuts)), form.values[leaves, 0]]

    def solve(x: Any, own: int) -> tuple[float, bool]:
        gap = cuts[:, 1] - x[cuts[:, 0].astype(int)]
        nearer = np.where(gap >= 0, np.roll(np.arange(len(cuts)), 1), np.roll(np.arange(len(cuts)), -1))
        before = np.where((cuts[nearer, 0] == cuts[:, 0]) & ((gap[nearer] >= 0) == (gap >= 0)), gap[nearer], 0)
        costs = np.r_[before - gap, np.zeros(len(leaves))]
        flipped = LinearConstraint(lead, *((-np.inf, -form.base[1]) if own else (1e-4 - form.base[1], np.inf)))
        binary = np.arange(len(costs)) < len(cuts)
        found = milp(
            costs,
            constraints=[structure, flipped],
            integrality=binary,
            bounds=Bounds(0, 1),
            options={"time_limit": PATIENCE},
        )
        return np.inf if found.x is None else found.fun - costs[: len(cuts)][gap >= 0].sum(), found.success

    return solve


def network_milp(model: Any, x: Any, norm: float, radius: float, seconds: float) -> float:
    """The big-M formulation with interval bounds in a box of this radius, for L1 or L∞."""
    (first, second, last), (b1, b2, b3), width = model.coefs_, model.intercepts_, len(x)
    count = 2 * width + 2 * (len(b1) + len(b2))
    d, t, h1, a1, h2, a2 = np.split(np.eye(count), np.cumsum([width, width, len(b1), len(b1), len(b2)]))
    sizes = t if norm == 1 else t[[0] * width]
    rows, floors = [sizes - d, sizes + d], [np.zeros(2 * width)]
    reach = radius * (np.abs(first).max(axis=0) if norm == 1 else np.abs(first).sum(axis=0))
    z, shift = first.T @ d, x @ first + b1
    low, high = shift - reach, shift + reach
    for h, a, weights, bias in ((h1, a1, second, b2), (h2, a2, last, b3)):
        below, above = np.minimum(low, 0), np.maximum(high, 0)
        rows += [h - z, z - h + below[:, None] * a, above[:, None] * a - h]
        floors += [shift, below - shift, 0 * shift]
        middle, spread = (
            (np.maximum(low, 0) + above) / 2 @ weights + bias,
            (above - np.maximum(low, 0)) / 2 @ np.abs(weights),
        )
        z, shift, low, high = weights.T @ h, bias, middle - spread, middle + spread
    sign = 1 - 2 * model.predict(x[None])[0]
    binary = a1.sum(axis=0) + a2.sum(axis=0)
    found = milp(
        t.sum(axis=0),
        constraints=LinearConstraint(np.vstack([*rows, sign * z]), np.concatenate([*floors, -sign * shift])),
        integrality=binary,
        bounds=Bounds(-radius * d.sum(axis=0), np.where(binary, 1, np.where(d.sum(axis=0), radius, np.inf))),
        options={"time_limit": seconds},
    )
    return np.inf if found.x is None else found.fun
