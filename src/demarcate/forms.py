"""The forms that a converter for `register` can give: `Linear`, `Trees` and `Network`, with their parts."""

from demarcate._errors import NotExact
from demarcate._forms.classifier import log_odds_of
from demarcate._forms.linear import Linear
from demarcate._forms.network import Affine, Layer, Network
from demarcate._forms.trees import Split, Trees
from demarcate._importers.conversion import Columns, Conversion

__all__ = ["Affine", "Columns", "Conversion", "Layer", "Linear", "Network", "NotExact", "Split", "Trees", "log_odds_of"]
