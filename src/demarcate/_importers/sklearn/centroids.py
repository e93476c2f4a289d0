"""Models that give a row to its nearest centre."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox, Form, Threshold, log_odds_of
from demarcate._forms.linear import Linear
from demarcate._forms.network import Affine, Layer, Network
from demarcate._importers.conversion import Conversion
from demarcate._importers.tensors import Tensor
from demarcate._types import Array, Rows


def convert_k_means(model: Any) -> Conversion:
    return _clusters(model, _nearest_centre(model.cluster_centers_))


def convert_bisecting_k_means(model: Any) -> Conversion:
    """A step unit for each split says which way a row turns. A cluster loses a point for each wrong turn."""
    paths = dict(_paths(model._bisecting_tree, ()))
    splits = list(dict.fromkeys(split for path in paths.values() for split, _ in path))
    if not splits:
        raise NotExact("it has one cluster")
    sides = [_nearest_centre(np.array([each.left.center, each.right.center]) + model._X_mean) for each in splits]
    turns = Affine({0: np.array([each.weights[1] for each in sides])}, np.array([each.bias[1] for each in sides]))
    wanted = np.zeros((len(paths), len(splits)))
    for label, path in paths.items():
        for split, goes_right in path:
            wanted[label, splits.index(split)] = 1 if goes_right else -1
    scores = Affine({1: wanted}, -np.maximum(wanted, 0).sum(axis=1))
    return _clusters(model, Network((Layer(turns, steps=True),), scores))


def convert_nearest_centroid(model: Any) -> Conversion:
    """With equal priors it predicts from plain distances, though its probabilities always use scaled ones."""
    equal_priors = np.isclose(model.class_prior_, 1 / len(model.classes_)).all()
    if model.metric == "manhattan" and equal_priors:
        return Conversion(_nearest_in_blocks(model.centroids_))
    if model.metric != "euclidean":
        raise NotExact(f"the square of the {model.metric} distance makes curved boundaries")
    if not model.class_prior_.all():
        raise NotExact("a class has a prior of zero")
    spread = np.where(model.within_class_std_dev_ != 0, model.within_class_std_dev_, 1.0)
    scaled, priors = _nearest_centre(model.centroids_ / spread), 2 * np.log(model.class_prior_)
    scored = Linear(scaled.weights / spread, scaled.bias + priors - priors[0])
    if equal_priors:
        return Conversion(_nearest_centre(model.centroids_), form_at=partial(_at_threshold, scored))
    return Conversion(scored, lead_at=log_odds_of)


def _at_threshold(scored: Linear, threshold: Threshold) -> Form:
    if threshold.kind != "probability" or not 0 < threshold.level < 1:
        return BlackBox("this threshold on NearestCentroid has no exact form")
    return scored.cut_at(log_odds_of(1 - threshold.level if threshold.first else threshold.level))


def _clusters(model: Any, form: Linear | Network) -> Conversion:
    """k-means refuses rows of another type than its centres'."""
    centres = model.cluster_centers_
    prepare = _in_float32 if centres.dtype == np.float32 else None
    return Conversion(form, classes=range(len(centres)), prepare=prepare)


def _in_float32(rows: Rows) -> Rows:
    return rows.astype(np.float32) if hasattr(rows, "astype") else rows


def _nearest_centre(centres: Array) -> Linear:
    """How much less the squared distance to each centre is than to the first."""
    centres = np.asarray(centres, dtype=float)
    offsets = centres - centres[0]
    return Linear(2 * offsets, -(offsets * (centres + centres[0])).sum(axis=1))


def _nearest_in_blocks(centres: Array) -> Linear | Network:
    """The Manhattan distance, in which each |x| is a ReLU with a leak of -1."""
    count, width = centres.shape
    offsets = Tensor.of_inputs((1, width)) - centres
    return (offsets.relu(-1.0).sum([2], False) * -1.0).reshaped((1, count)).as_form()


def _paths(node: Any, above: tuple[Any, ...]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Each cluster's label, with the splits on the way to it and whether it lies to their right."""
    if node.left is None:
        yield node.label, above
    else:
        yield from _paths(node.left, (*above, (node, False)))
        yield from _paths(node.right, (*above, (node, True)))


CENTROID_CONVERTERS: dict[str, Callable[[Any], Conversion]] = {
    "KMeans": convert_k_means,
    "MiniBatchKMeans": convert_k_means,
    "BisectingKMeans": convert_bisecting_k_means,
    "NearestCentroid": convert_nearest_centroid,
}
