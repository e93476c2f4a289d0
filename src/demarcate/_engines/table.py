"""Which engine does each job for each form. A job without one is done by asking the model."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, Literal

from demarcate._errors import NotExact
from demarcate._forms.blend import Blend
from demarcate._forms.classifier import BlackBox, Classifier
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._forms.trees import Trees

Job = Literal["regions", "map regions", "surfaces", "cells", "nearest"]
"""What an engine is called with, and what it returns. Any of them may raise NotExact.

regions(form, section, refuter) -> Mosaic | Intervals, after one call of `refuter.settle`
map regions(form, section, refuter) -> the same, on a map
surfaces(form, section) -> Faces
cells(form, section) -> the form as a Network
nearest(form, searcher) -> Prover
"""

# Engines are named and not imported, so that a model loads only its own.
ENGINES: dict[type, dict[Job, str]] = {
    Linear: {
        "regions": "exact_regions:divide_by_units",
        "map regions": "map_regions:divide_by_units",
        "surfaces": "surfaces:exact_faces",
        "cells": "network_regions:as_network",
        "nearest": "nearest.affine_provers:LinearProver",
    },
    Duels: {
        "regions": "exact_regions:divide_by_units",
        "map regions": "map_regions:divide_by_units",
        "nearest": "nearest.affine_provers:DuelProver",
    },
    Network: {
        "regions": "exact_regions:divide_by_units",
        "map regions": "map_regions:divide_by_units",
        "cells": "network_regions:as_network",
        "nearest": "nearest.affine_provers:network_prover",
    },
    Trees: {
        "regions": "exact_regions:divide_by_trees",
        "map regions": "map_regions:divide_by_trees",
        "nearest": "nearest.trees.search:TreeProver",
    },
    Blend: {"regions": "blend_regions:divide_blend"},
}

_WITHOUT: dict[Job, str] = {
    "regions": "there is no exact method for the regions of {}",
    "map regions": "there is no exact method for the regions of {} on a map",
    "surfaces": "three-dimensional views are exact for linear scores only, unlike those of {}",
    "cells": "{} is no network",
    "nearest": "there is no method to prove distances for {}",
}


def engine_for(classifier: Classifier, job: Job) -> Callable[..., Any]:
    """Raises NotExact, with the reason, if the model's form has no engine for the job."""
    form = classifier.form
    if isinstance(form, BlackBox):
        raise NotExact(form.reason)
    name = next((ENGINES[kind].get(job) for kind in type(form).__mro__ if kind in ENGINES), None)
    if name is None:
        raise NotExact(_WITHOUT[job].format(classifier.name))
    engine: Callable[..., Any] = resolve_name(f"{__package__}.{name}")
    return engine
