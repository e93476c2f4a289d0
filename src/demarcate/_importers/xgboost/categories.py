"""The categories that an XGBoost model knows."""

from itertools import count, pairwise
from typing import Any

import numpy as np

from demarcate._forms.features import Vocabulary
from demarcate._importers.boosting import BOOSTER, Categories
from demarcate._importers.xgboost.trees import listed_codes


def categories_of(learner: dict[str, Any]) -> Categories:
    booster = learner["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    named, garbled = _stored_names(model)
    splits: dict[int, list[set[int]]] = {
        n: [] for n, kind in enumerate(learner.get("feature_types", [])) if kind == "c"
    }
    for tree in model.get("trees", []):
        for node, codes in listed_codes(tree).items():
            splits.setdefault(tree["split_indices"][node], []).append(set(codes))
    coded = {n: _vocabulary(own) for n, own in splits.items() if n not in named and n not in garbled}
    return Categories(int(learner["learner_model_param"]["num_feature"]), named, coded, garbled, unseen_as_next=True)


def _stored_names(model: dict[str, Any]) -> tuple[dict[int, list[Any]], dict[int, int]]:
    """For each input that came from a frame, its categories, or just their number if they are garbled."""
    named, garbled = {}, {}
    for position, names in enumerate(model.get("cats", {}).get("enc", [])):
        if "offsets" in names and not all(0 <= byte < 128 for byte in names["values"]):
            garbled[position] = len(names["offsets"]) - 1  # XGBoost counts characters but cuts bytes
        elif names["values"] and "offsets" in names:
            text = np.array(names["values"]).astype(np.uint8).tobytes()
            named[position] = [text[start:end].decode() for start, end in pairwise(names["offsets"])]
        elif names["values"]:
            named[position] = names["values"]
    return named, garbled


def _vocabulary(splits: list[set[int]]) -> Vocabulary:
    """Only the codes that splits list are stored.

    Codes count from zero, so the first that is not listed is a true one if a higher one is listed, or if a
    split sets all the listed ones apart from something else.
    """
    listed = set().union(*splits)
    other = next(code for code in count() if code not in listed)
    guesses = [other] if other < len(listed) or listed in splits else []
    return Vocabulary(BOOSTER, sorted(listed), open=True, guesses=guesses)
