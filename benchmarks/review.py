"""Answers about the whole domain against Veritas and a MILP, and the cost of a report on many rows.

The peers get a twin ensemble with the scores (0, a, -b), in which the first wins exactly where a < 0 < b.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import veritas
from harness import Line, timed
from peers import tree_structure
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.datasets import make_classification
from xgboost import XGBClassifier

import demarcate as dm
from demarcate._forms.trees import Split, Trees
from demarcate._importers import import_model

PATIENCE, MARGIN, FORBIDDEN = 4.0, 1e-5, 1e3
WIDTH, ASKED = 10, 0


def nested(trees: Trees, node: int, scores: list[float], asked_as: int) -> Any:
    if (feature := int(trees.feature[node])) < 0:
        return trees.values[node, 0] * np.array(scores)
    sides = (nested(trees, child, scores, asked_as) for child in trees.children[node])
    return Split(asked_as if feature == ASKED else feature, trees.threshold[node], *sides)


def twin(loses: Any, wins: Any, question: str) -> Trees:
    """Except for `diff`, the first model reads the asked column from a copy, which for `monotone` may not be lower."""
    a, b = (import_model(model).form for model in (loses, wins))
    trees = [nested(a, root, [0, 1, 0], ASKED if question == "diff" else WIDTH) for root in a.roots]
    trees += [nested(b, root, [0, 0, -1], ASKED) for root in b.roots]
    if question == "monotone":
        none, never = np.zeros(3), np.array([0, FORBIDDEN, 0])
        cuts = np.unique(a.threshold[a.feature == ASKED])
        trees += [Split(ASKED, cut, none, Split(WIDTH, cut, never, none)) for cut in cuts]
    return Trees.from_splits(trees, [0, a.base[1], -b.base[1]])


def by_veritas(trees: Trees) -> Callable[[], bool | None]:
    ensemble = veritas.AddTree(3, veritas.AddTreeType.REGR)
    for root in trees.roots:
        tree = ensemble.add_tree()
        pending = [(root, tree.root())]
        for ours, theirs in pending:
            if trees.feature[ours] < 0:
                for score, value in enumerate(trees.values[ours]):
                    tree.set_leaf_value(theirs, score, value)
            else:
                tree.split(theirs, int(trees.feature[ours]), float(trees.threshold[ours]))
                pending += zip(trees.children[ours], (tree.left(theirs), tree.right(theirs)), strict=True)
    for score, value in enumerate(trees.base):
        ensemble.set_base_score(score, value)

    def solve() -> bool | None:
        config = veritas.Config(veritas.HeuristicType.MULTI_MAX_MAX_OUTPUT_DIFF)
        config.ignore_state_when_worse_than, config.stop_when_num_solutions_exceeds = MARGIN, 1
        search = config.get_search(ensemble)
        ending = search.step_for(PATIENCE, 10)
        return False if search.num_solutions() else True if ending == veritas.StopReason.NO_MORE_OPEN else None

    return solve


def by_milp(trees: Trees) -> Callable[[], bool | None]:
    cuts, leaves, structure = tree_structure(trees)
    scores = np.hstack([np.zeros((2, len(cuts))), trees.values[leaves, 1:].T])
    behind = LinearConstraint(scores, -np.inf, -trees.base[1:] - MARGIN)
    binary, allowed = np.arange(scores.shape[1]) < len(cuts), Bounds(0, scores[0] != FORBIDDEN)

    def solve() -> bool | None:
        options = {"time_limit": PATIENCE}
        found = milp(0.0 * binary, constraints=[structure, behind], integrality=binary, bounds=allowed, options=options)
        return False if found.x is not None else True if found.status == 2 else None

    return solve


def against_peers(work: str, ask: Callable[[Any], Any], X: Any, trees: Trees) -> Line:
    """We get only rows that show nothing. The peers' set-up is not counted, and they stop at their first witness."""
    rows = X[~np.asarray(ask(X).rows)][:200]
    answers, times = {"ours": ask(rows).holds}, []
    for name, make in (("Veritas", by_veritas), ("MILP", by_milp)):
        solve, start = make(trees), time.perf_counter()
        answers[name] = solve()
        times.append(time.perf_counter() - start)
    words = {True: "holds", False: "fails", None: "undecided"}
    note = "; ".join(f"{name} {words[answer]}" for name, answer in answers.items())
    return Line(work, timed(partial(ask, rows), 3, 2, warm=False), min(times), faster=10, note=note)


def booster(rounds: int, X: Any, y: Any, **options: Any) -> Any:
    return XGBClassifier(n_estimators=rounds, max_depth=4, learning_rate=0.05, n_jobs=1, **options).fit(X, y)


def whole_domain(X: Any, y: Any) -> Iterator[Line]:
    options = {"domain": dm.Domain.of(X)}
    rising = (1, *[0] * (WIDTH - 1))
    for rounds, constraints in ((200, rising), (800, rising), (500, None)):
        model = booster(rounds, X, y, monotone_constraints=constraints)
        ask = partial(dm.monotone, model, column=ASKED, target=1, **options)
        work = f"`monotone`, {rounds} trees {'with' if constraints else 'without'} the constraint"
        yield against_peers(work, ask, X[:1000], twin(model, model, "monotone"))
    blind = booster(500, X * (np.arange(WIDTH) != ASKED), y)
    ask = partial(dm.flips, blind, columns=[ASKED], **options)
    yield against_peers("`flips`, 500 trees that never use the column", ask, X[:1000], twin(blind, blind, "flips"))
    old, new = booster(400, X, y), booster(410, X, y)
    yield against_peers(
        "`diff`, 400 and 410 trees", partial(dm.diff, old, new, **options), X[:1000], twin(old, new, "diff")
    )


def saved_report(model: Any, X: Any, y: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        dm.report(model, X, y, protected=["x1"]).save(Path(folder) / "report.html")


def review() -> Iterator[Line]:
    X, y = make_classification(100_000, WIDTH, n_informative=6, random_state=0)
    X = X[:, np.argsort(-np.corrcoef(X.T, y)[-1, :-1])]  # the asked column is the one that helps most
    yield from whole_domain(X[:5000], y[:5000])
    table = pd.DataFrame(X).add_prefix("x")
    model = booster(200, table[:5000], y[:5000])
    few = timed(partial(saved_report, model, table[:5000], y[:5000]), repeats=1)
    many = timed(partial(saved_report, model, table, y), repeats=1, warm=False)
    yield Line("`report`, 100,000 rows", many, few, slower=3, note="against 5,000 rows")
