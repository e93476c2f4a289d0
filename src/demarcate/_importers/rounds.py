"""An ensemble as it was after each of its rounds. The model itself is never changed."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from demarcate._errors import InputError
from demarcate._importers.registry import rounds_of


@dataclass(frozen=True)
class Rounds:
    """`after(k)` is the model of the first k out of `count` rounds, each of which is called a `noun`."""

    count: int
    after: Callable[[int], Any]
    noun: str = "round"

    def within(self, wrap: Callable[[Any], Any]) -> "Rounds":
        return Rounds(self.count, lambda rounds: wrap(self.after(rounds)), self.noun)


def _with(model: Any, **attributes: Any) -> Any:
    changed = copy.copy(model)
    vars(changed).update(attributes)
    return changed


def of_pipeline(model: Any) -> Rounds | None:
    *steps, (name, last) = model.steps
    inner = rounds_of(last)
    return inner and inner.within(lambda earlier: _with(model, steps=[*steps, (name, earlier)]))


def of_sklearn(model: Any) -> Rounds | None:
    """Ensembles keep one entry for each round in some of their attributes. A vote or a stack has no rounds."""
    if hasattr(model, "best_estimator_"):
        return rounds_of(model.best_estimator_)
    if hasattr(model, "_predictors"):
        return Rounds(len(model._predictors), lambda rounds: _with(model, _predictors=model._predictors[:rounds]))
    if not (hasattr(model, "estimators_") and hasattr(model, "n_estimators")):
        return None
    lists = [name for name in ("estimators_", "estimator_weights_", "estimators_features_") if hasattr(model, name)]

    def after(rounds: int) -> Any:
        return _with(model, n_estimators=rounds, **{name: getattr(model, name)[:rounds] for name in lists})

    return Rounds(len(model.estimators_), after, "round" if hasattr(model, "learning_rate") else "member")


def of_xgboost_model(model: Any) -> Rounds:
    """The class stops at the best round."""
    booster = model.get_booster()
    whole, best = of_xgboost(booster), booster.attr("best_iteration")
    rounds = whole if best is None else Rounds(int(best) + 1, whole.after)
    return rounds.within(lambda earlier: _with(model, _Booster=earlier))


def of_xgboost(booster: Any) -> Rounds:
    """Through its JSON, since a slice of a booster loses the names of categories and the weights of dart."""
    saved = booster.save_raw("json")
    if json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear":
        raise InputError("A linear booster keeps only its last weights. Pass a copy of it from after each round.")

    def after(rounds: int) -> Any:
        learner = (whole := json.loads(saved))["learner"]
        outer = learner["gradient_booster"]
        model = outer.get("gbtree", outer)["model"]
        trees = model["iteration_indptr"][rounds]
        for owner, field in ((model, "trees"), (model, "tree_info"), (model, "weight_drop"), (outer, "weight_drop")):
            del owner.get(field, [])[trees:]
        del model["iteration_indptr"][rounds + 1 :]
        model["gbtree_model_param"]["num_trees"] = str(trees)
        learner["attributes"].pop("best_iteration", None)
        return type(booster)(model_file=bytearray(json.dumps(whole), "utf-8"))

    return Rounds(booster.num_boosted_rounds(), after)


def of_lightgbm_model(model: Any) -> Rounds:
    return of_lightgbm(model.booster_).within(lambda earlier: _with(model, _Booster=earlier))


def of_lightgbm(booster: Any) -> Rounds:
    count = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    return Rounds(count, lambda rounds: type(booster)(model_str=booster.model_to_string(num_iteration=rounds)))


def of_catboost(model: Any) -> Rounds:
    def after(rounds: int) -> Any:
        earlier = model.copy()
        earlier.shrink(rounds)
        return earlier

    return Rounds(model.tree_count_, after)
