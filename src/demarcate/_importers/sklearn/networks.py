"""The multi-layer perceptron."""

from typing import Any

from demarcate._errors import NotExact
from demarcate._forms.linear import Linear
from demarcate._forms.network import Affine, Network


def convert_mlp(model: Any) -> Linear | Network:
    maps = [(w.T.astype(float), b.astype(float)) for w, b in zip(model.coefs_, model.intercepts_, strict=True)]
    if model.activation == "identity" or len(maps) == 1:
        scores = Affine({0: maps[0][0]}, maps[0][1])
        for weights, bias in maps[1:]:
            scores = scores.mapped(weights, bias)
        return Linear.from_scores(scores.terms[0], scores.bias)
    if model.activation != "relu":
        raise NotExact(f"the {model.activation} activation makes curved boundaries")
    return Network.from_layers(maps)
