"""Name the rules that no point at all can meet."""

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._forms.moves import Moves
from demarcate._tables.schema import Schema
from demarcate._types import Array


def require_consistent(moves: Moves, schema: Schema) -> None:
    """Raise InputError if the rules contradict each other or the limits, naming as few as show it."""
    texts = np.array(moves.rules.texts)
    needed, limited = np.ones(len(texts), dtype=bool), np.isfinite(moves.low) | np.isfinite(moves.high)
    limited &= moves.rules.weights.any(axis=0)
    if not _contradict(moves, needed, limited):
        return
    for position in np.flatnonzero(limited):
        limited[position] = False
        limited[position] = not _contradict(moves, needed, limited)
    for text in dict.fromkeys(moves.rules.texts):
        if _contradict(moves, needed & (texts != text), limited):
            needed &= texts != text
    named = list(dict.fromkeys(texts[needed].tolist()))
    limits = f" within the limits of {listing(schema.keys[p] for p in np.flatnonzero(limited))}" * bool(limited.any())
    rules = f"The rule {named[0]!r} cannot hold" if len(named) == 1 else f"The rules {listing(named)} contradict"
    raise InputError(f"{rules}{limits}. No point could meet {'it' if len(named) == 1 else 'them all'}.")


def _contradict(moves: Moves, chosen: Array, limited: Array) -> bool:
    if not chosen.any():
        return False
    from demarcate._engines.nearest.polytopes import shortest_in_polytope

    rules, columns = moves.rules, moves.rules.weights[chosen].any(axis=0)
    weights, bounds = rules.weights[chosen][:, columns], rules.bounds[chosen]
    low, high = np.where(limited, moves.low, -np.inf)[columns], np.where(limited, moves.high, np.inf)[columns]
    # A strict rule must hold by a margin, which is small beside every number that was given.
    given = np.abs(np.r_[bounds, (weights * np.nan_to_num([low, high], posinf=0, neginf=0)[:, None]).ravel()])
    margins = 1e-6 * given[given > 0].min(initial=1.0) * rules.strict[chosen]
    loosened = bounds - margins + 1e-14 * np.abs(bounds)
    return bool(shortest_in_polytope(np.column_stack([-weights, loosened]), low, high, 2).lower == np.inf)
