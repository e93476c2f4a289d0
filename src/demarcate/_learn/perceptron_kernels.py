"""The perceptron's rule, as a kernel that can pause after any row."""

from typing import Any, NamedTuple

from numba import uint64

from demarcate._jit import helper, kernel
from demarcate._learn.perceptron_rows import TrainingRows, add_row, count_errors, next_mistake
from demarcate._types import Array

EPOCH, POSITION, VISITS, UPDATES, MISTAKES, RIVAL_ERRORS, FEWEST_ERRORS, ROW, CONVERGED, SEED = range(10)
"""Positions in `state`. MISTAKES and RIVAL_ERRORS count within the epoch, and ROW is the last one updated."""
KEEP_LAST, KEEP_BEST, KEEP_AVERAGE = range(3)

SMALL_TABLE, EARLY_EPOCHS = 500, 100
"""With this few rows, and this early, every update is a candidate for the best weights."""


class Weights(NamedTuple):
    """In the user's units, with the bias last.

    `rival` is where the epoch started, and `lag` sums each step times when it was taken, which gives the average.
    """

    current: Array
    rival: Array
    best: Array
    lag: Array


class Stop(NamedTuple):
    """The counts at which to pause."""

    epochs: int
    visits: int
    updates: int


@kernel
def train(
    rows: TrainingRows, sparse: Any, weights: Weights, state: Array, rate: float, shuffle: bool, keep: int, stop: Stop
) -> float:
    """Go on until an epoch has no mistakes, or until `stop`. Returns the last mistake's score."""
    count, last_score = len(rows.order), 0.0
    while not _finished(state, stop):
        if state[POSITION] == 0:
            _begin_epoch(rows, weights, state, shuffle)
        position, earlier_visits = state[POSITION], state[VISITS] - state[POSITION]
        end = min(count, stop.visits - earlier_visits)
        while state[UPDATES] < stop.updates:
            # The rule: find a row with y·(w·x + b) ≤ 0, then w += y·x and b += y.
            position, score, rival_errors = next_mistake(rows, sparse, weights.current, weights.rival, position, end)
            state[RIVAL_ERRORS] += rival_errors
            if position == end:
                break
            row = uint64(rows.order[position])
            step = rate * rows.signs[row]
            add_row(rows, sparse, row, step, weights.current)

            if keep == KEEP_AVERAGE:
                add_row(rows, sparse, row, step * (earlier_visits + position), weights.lag)
            elif keep == KEEP_BEST and count <= SMALL_TABLE and state[EPOCH] < EARLY_EPOCHS:
                _offer(weights, weights.current, count_errors(rows, sparse, weights.current), state)
            state[MISTAKES] += 1
            state[UPDATES] += 1
            state[ROW], last_score = row, score
            position += 1
        state[VISITS], state[POSITION] = earlier_visits + position, position % count
        if position == count:
            _end_epoch(weights, state)
    return last_score


@helper
def _finished(state: Array, stop: Stop) -> bool:
    reached = state[EPOCH] >= stop.epochs or state[VISITS] >= stop.visits or state[UPDATES] >= stop.updates
    return reached or state[CONVERGED] != 0


@helper
def _begin_epoch(rows: TrainingRows, weights: Weights, state: Array, shuffle: bool) -> None:
    state[MISTAKES] = state[RIVAL_ERRORS] = 0
    _assign(weights.rival, weights.current)
    if shuffle:
        _shuffle(rows.order, state)


@helper
def _end_epoch(weights: Weights, state: Array) -> None:
    _offer(weights, weights.rival, state[RIVAL_ERRORS], state)
    state[EPOCH] += 1
    state[CONVERGED] = state[MISTAKES] == 0


@helper
def _offer(weights: Weights, candidate: Array, errors: int, state: Array) -> None:
    if errors <= state[FEWEST_ERRORS]:
        state[FEWEST_ERRORS] = errors
        _assign(weights.best, candidate)


@helper
def _assign(target: Array, source: Array) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@helper
def _shuffle(order: Array, state: Array) -> None:
    """Fisher and Yates's shuffle, with the top bits of Knuth's linear congruential generator."""
    seed = uint64(state[SEED])
    for last in range(len(order) - 1, 0, -1):
        seed = seed * uint64(6364136223846793005) + uint64(1442695040888963407)
        chosen = (seed >> uint64(32)) * uint64(last + 1) >> uint64(32)
        order[last], order[chosen] = order[chosen], order[last]
    state[SEED] = seed
