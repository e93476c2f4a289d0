"""The simplest form with a signal's scores: one tree ensemble, a linear model, a network, or else a blend."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.blend import Blend, SideBySide, member_scores, renumbered
from demarcate._forms.curves import Rectifier
from demarcate._forms.features import Transform
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Affine, Layer, Network
from demarcate._forms.signals import Bent, Member, Mix, Signal, Unknown, Vote, members_of
from demarcate._forms.trees import Trees
from demarcate._types import Array


def steps_for(scores: Mix) -> tuple[Transform, ...]:
    """The steps that make the inputs of all members. They serve for any scores of the same members."""
    members = members_of(scores)
    needs_blend = all(isinstance(member.form, Trees) for member in members) and not _adds_up(scores)
    if not needs_blend and (len(members) == 1 or not any(member.steps for member in members)):
        return members[0].steps
    return (SideBySide(tuple(member.steps for member in members), tuple(_inputs_read(own.form) for own in members)),)


def assemble(scores: Mix, steps: tuple[Transform, ...]) -> Trees | Linear | Network | Blend:
    """Raises NotExact if there is no such form."""
    members = members_of(scores)
    if not any(matrix.any() for matrix in scores.terms.values()):
        return _constant(scores.bias)
    joint = steps[-1] if steps and isinstance(steps[-1], SideBySide) else None
    trees = [member.form for member in members if isinstance(member.form, Trees)]
    if not trees:
        return _Wiring(members, joint).form_of(scores)
    if len(trees) < len(members):
        other = next(member.name for member in members if not isinstance(member.form, Trees))
        raise NotExact(f"trees and {other} together have no exact form")
    if _adds_up(scores):
        if joint is not None:
            trees = list(map(renumbered, trees, joint.kept, [span.start for span in joint.spans]))
        return _added_up(trees, scores)
    if joint is None:
        raise NotExact("this threshold has no exact form")
    return Blend(scores, tuple(trees), joint)


def _inputs_read(form: Linear | Duels | Trees | Network) -> Array:
    if isinstance(form, Trees):
        return np.unique(form.feature[form.feature >= 0]) if (form.feature >= 0).any() else np.zeros(1, dtype=int)
    return np.arange((form.matrices()[0] if isinstance(form, Network) else form.weights).shape[1])


def _adds_up(scores: Mix) -> bool:
    """Whether the scores are a sum of trees that one ensemble can hold. It has one rule for gaps."""
    forms = [source.form if isinstance(source, Member) else None for source in scores.sources]
    return all(
        isinstance(form, Trees) and (len(forms) == 1 or (form.gap_band is None and not form.absent_is_gap))
        for form in forms
    )


def _constant(scores: Array) -> Trees:
    base = scores if len(scores) > 1 else np.r_[0.0, scores]
    leaf, zero = np.array([-1]), np.zeros(1, dtype=np.int64)
    return Trees(leaf, np.zeros(1), np.full((1, 2), -1), np.ones(1, bool), np.zeros((1, 1)), zero, zero, base)


def _added_up(parts: Sequence[Trees], scores: Mix) -> Trees:
    """One ensemble with the trees of all `parts`, which are those of the scores' members."""
    values, base, error = [], scores.bias, scores.error
    for trees, (member, matrix) in zip(parts, scores.terms.items(), strict=True):
        weights = matrix @ member_scores(len(trees.base), member.width)
        values.append(_leaf_scores(trees) @ weights.T)
        base = base + weights @ trees.base
        error += trees.precision * trees.score_size() * np.abs(matrix).sum(axis=1).max()
    starts = np.cumsum([0, *(len(trees.feature) for trees in parts[:-1])])
    placed = list(zip(parts, starts, strict=True))
    roots = np.concatenate([trees.roots + start for trees, start in placed])
    whole = replace(
        parts[0],
        feature=np.concatenate([trees.feature for trees in parts]),
        threshold=np.concatenate([trees.threshold for trees in parts]),
        children=np.concatenate([trees.children + start for trees, start in placed]),
        gap_goes_left=np.concatenate([trees.gap_goes_left for trees in parts]),
        left_codes=np.concatenate([trees.left_codes + np.array([start, 0]) for trees, start in placed]),
        values=np.concatenate(values),
        roots=roots,
        first_class=np.full(len(roots), int(scores.width == 1)),
        base=base if scores.width > 1 else np.r_[0.0, base],
    )
    return replace(whole, precision=Trees.precision + float(error) / whole.score_size())


def _leaf_scores(trees: Trees) -> Array:
    """What each node adds to every class. Trees lie end to end, as importers leave them."""
    first = trees.first_class.repeat(np.diff(trees.roots, append=len(trees.feature)))
    scores = np.zeros((len(first), len(trees.base)))
    np.put_along_axis(scores, first[:, None] + np.arange(trees.values.shape[1]), trees.values, axis=1)
    return scores


@dataclass
class _Wiring:
    """Builds a network, in which votes are step units."""

    members: list[Member]
    joint: SideBySide | None
    layers: list[Layer] = field(default_factory=list)

    def form_of(self, scores: Mix) -> Linear | Network:
        affine = self._affine(scores).as_class_scores()
        return Network(tuple(self.layers), affine) if self.layers else Linear(affine.terms[0], affine.bias)

    def _affine(self, signal: Signal) -> Affine:
        if isinstance(signal, Member):
            return self._member(signal)
        if isinstance(signal, Mix):
            parts = (self._affine(source).mapped(matrix) for source, matrix in signal.terms.items())
            return sum(parts, Affine({}, signal.bias))
        if isinstance(signal, Vote):
            return self._vote(self._affine(signal.source))
        if isinstance(signal, Bent) and isinstance(signal.curve, Rectifier):
            return self._units(self._affine(signal.source), steps=False)
        if isinstance(signal, Unknown):
            raise NotExact(signal.reason)
        raise NotExact(f"this way to combine the outputs of {self.members[0].name} is exact over trees only")

    def _units(self, z: Affine, steps: bool) -> Affine:
        self.layers.append(Layer(z, steps))
        return Affine({len(self.layers): np.eye(len(z))}, np.zeros(len(z)))

    def _vote(self, scores: Affine) -> Affine:
        """A unit for each pair of classes, on if the later is ahead, and one for each class that wins all its pairs."""
        if (count := len(scores)) == 1:
            return self._units(scores, steps=True)
        earlier, later = np.triu_indices(count, 1)
        swing = np.eye(count)[later] - np.eye(count)[earlier]
        duels = self._units(scores.mapped(swing), steps=True)
        return self._units(duels.mapped(swing.T, 0.5 - np.arange(count)), steps=True)

    def _member(self, member: Member) -> Affine:
        form = member.form
        assert not isinstance(form, Trees)
        if isinstance(form, Duels) and form.ties == "margin":
            raise NotExact(f"{member.name} breaks ties by margins, which has no exact form among other members")
        network = form if isinstance(form, Network) else form.as_network(np.empty((0, 0)))
        before = len(self.layers)

        def moved(affine: Affine) -> Affine:
            terms = {source + before if source else 0: matrix for source, matrix in affine.terms.items()}
            if self.joint is not None and 0 in terms:
                own = self.joint.spans[self.members.index(member)]
                terms[0] = np.pad(terms[0], [(0, 0), (own.start, self.joint.spans[-1].stop - own.stop)])
            return Affine(terms, affine.bias)

        self.layers += [Layer(moved(layer.z), layer.steps) for layer in network.layers]
        return moved(network.scores).mapped(member_scores(len(network.scores), member.width))
