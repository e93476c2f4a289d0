"""What the explorer computes, apart from any widget. An Exploration is shared by all tabs and never changes."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from demarcate._api.compare import Comparison, compare_on, same_section
from demarcate._api.framing import Oblique, along, apply_for_view, choose_section, held_row, on_map, require_oblique
from demarcate._api.maps import Map
from demarcate._api.modelled import ModelledTable
from demarcate._api.naming import Lineup
from demarcate._api.pairs import rank_pairs, showable
from demarcate._api.plane import Plane, fitted_plane, principal_plane
from demarcate._api.regions import divide
from demarcate._api.results import Regions, Surfaces
from demarcate._api.threshold import threshold_kind, with_threshold
from demarcate._domain.domain import Domain
from demarcate._errors import InputError
from demarcate._explore.explorer.hover import named_scores
from demarcate._explore.explorer.settings import FEATURES, FITTED, MAP, Goal, Settings
from demarcate._forms.network import Network
from demarcate._forms.section import Section
from demarcate._importers.functions import Output
from demarcate._scene.placement import Placement, place_compared_rows, place_rows
from demarcate._scene.regions import Layers, comparison_scene, regions_scene
from demarcate._scene.scene import Scene
from demarcate._scene.ticks import round_step
from demarcate._scene.truth import read_truth
from demarcate._types import Array, ClassNames, ColumnKey, Rows


@dataclass(frozen=True, eq=False)
class Content:
    """What a tab shows for its settings. In a comparison, `regions` are the first model's."""

    settings: Settings
    regions: Regions | Surfaces
    placement: Placement
    scene: Scene
    has_cells: bool
    comparison: Comparison | None = None

    @property
    def limits(self) -> list[tuple[float, float] | None]:
        """For each side, the range outside of which there is nothing to show: a map's, a strip's or the bands'."""
        return [
            (-0.5, len(axis.bands) - 0.5) if axis.bands else None if axis.shown else (0.0, 1.0)
            for axis in self.scene.axes
        ]


class Exploration:
    """`columns` are those that can be axes, and `ranges` holds the (low, high) of every column."""

    def __init__(
        self,
        models: Any,
        X: Rows,
        y: Any,
        features: Any,
        output: Output | None = None,
        classes: ClassNames | None = None,
        plane: Oblique = None,
        domain: Domain | Literal["free"] | None = None,
        rules: Sequence[str] | str = (),
    ) -> None:
        if X is None:
            raise InputError("explore needs a model and the rows X.")
        self.lineup = Lineup.of(models, lambda model: apply_for_view(model, X, None, plane, output, classes), y)
        self.output, self.y, self.domain = output, copy.deepcopy(y), copy.deepcopy(domain)
        self._truths = [read_truth(modelled, y) for modelled in self.lineup.models]
        first = self.lineup.models[0]
        self.schema, self.table = first.schema, first.table
        held, everything = held_row(first, {}, []), list(range(len(self.schema)))
        if features is None:
            axes = tuple(rank_pairs(first, held, everything)[0][0])
        else:
            axes = choose_section(first, features, None, None).view.axes or ()
        if len(axes) > 2:
            raise InputError("The explorer starts with one or two features, not three. Choose the third in the page.")
        self.columns = sorted({*showable(first, everything), *axes})
        self.start = Settings(
            axes, tuple(held.tolist()), goal=Goal(rules=(rules,) if isinstance(rules, str) else (*rules,))
        )
        self.classes = [*dict.fromkeys(label for each in self.lineup.models for label in each.classifier.labels)]
        finite = np.where(np.isfinite(first.sample), first.sample, np.nan)
        self.ranges = np.column_stack([np.fmin.reduce(finite), np.fmax.reduce(finite)])
        self.has_planes = bool((~self.schema.categorical[self.columns]).sum() > 2)
        self._fitted: dict[int, Plane] = {}
        self._maps: dict[int, Map] = {}
        self.given = plane if isinstance(plane, Plane | Map) else None
        if plane is not None:
            require_oblique(plane, features)
            self.start, self.has_planes = replace(self.start, view=FITTED if isinstance(plane, Plane) else MAP), True

    @property
    def is_constrained(self) -> bool:
        """Whether the user gave a domain or rules."""
        return self.domain is not None or bool(self.start.goal.rules)

    def threshold_range(self, model: int) -> tuple[str, float, float, float] | None:
        """The kind of score that a two-class model can be cut on, its usual cut, and a range for that."""
        modelled = self.lineup.models[model]
        if (kind := threshold_kind(modelled.classifier)) != "score":
            return None if kind is None else (kind, 0.5, 0.01, 0.99)
        scores = named_scores(modelled.predictor, modelled.sample[modelled.sample_codes >= 0][:500])[1]
        reach = float(np.ceil(np.abs(scores[:, -1] - scores[:, :-1].sum(axis=1)).max())) or 1.0
        return "score", 0.0, -reach, reach

    def slider_steps(self, position: int) -> tuple[float, int]:
        """A round step that crosses a column's range in 100 or more, or 1 for whole numbers; and its decimals."""
        if (column := self.schema.columns[position]).step:
            return max(column.step, round_step(np.ptp(self.ranges[position]))), 0
        exponent = int(np.floor(np.log10(np.ptp(self.ranges[position]) or 1))) - 2
        if not (np.nan_to_num(self.lineup.models[0].sample[:, position], posinf=0, neginf=0) % 1).any():
            exponent = max(exponent, 0)
        return 10.0**exponent, max(-exponent, 0)

    def find_row(self, name: str) -> int:
        """The position of the first row with this name."""
        if name not in self._row_names:
            ends = f"{self._row_names[0]} to {self._row_names[-1]}"
            raise InputError(f"There is no row {name}. Rows go by the table's own index, from {ends}.")
        return self._row_names.index(name)

    def held_at(self, row: int | None) -> tuple[float, ...]:
        """The values of the row at this position, or the usual ones."""
        return self.start.held if row is None else tuple(self.table.values[row].tolist())

    def is_network(self, model: int) -> bool:
        return isinstance(self.lineup.models[model].classifier.form, Network)

    def content(self, settings: Settings, notes: bool = False) -> Content:
        modelled = self.modelled(settings)
        section, truth = same_section(self._section(settings), modelled), self._truths[settings.model]
        layers = Layers(
            normal=False,
            cells=settings.cells and not section.view.bands and settings.view != MAP,
            notes=notes or settings.view == MAP,
        )
        if settings.rival is None:
            regions = divide(modelled, section)
            placement = place_rows(regions, truth)
            return Content(settings, regions, placement, regions_scene(regions, placement, layers), layers.cells)
        names = [self.lineup.names[model] for model in (settings.model, settings.rival)]
        both = compare_on(section, modelled, self.lineup.models[settings.rival], names=names)
        if not modelled.classifier.supervised:  # its groups may have taken the rival's names
            truth = read_truth(both.modelled, self.y)
        placement = place_compared_rows(both, truth)
        return Content(settings, both.a, placement, comparison_scene(both, placement, layers), layers.cells, both)

    @property
    def subtitle(self) -> str:
        held, total = len(self.table), self.lineup.models[0].total
        rows = f"{held:,}" if held == total else f"a sample of {held:,} of {total:,}"
        return f"{', '.join(self.lineup.names)} · {rows} rows"

    def modelled(self, settings: Settings) -> ModelledTable:
        """The model that is shown, with its threshold."""
        return with_threshold(self.lineup.models[settings.model], settings.threshold)

    def rows(self, model: int, positions: Any = slice(None)) -> Rows:
        """Rows as a user would pass them with this model, under their own index."""
        table = self.lineup.models[model].table
        rows = table.schema.rows(table.values[positions].copy())
        return rows if table.index is None else rows.set_axis(table.index[positions])

    def keys(self, model: int) -> list[ColumnKey]:
        """What this model calls each column."""
        schema = self.lineup.models[model].schema
        return [schema.keys[position] for position in schema.order_for(self.schema)]

    @cached_property
    def _row_names(self) -> list[str]:
        return self.table.row_names(np.arange(len(self.table)))

    @cached_property
    def _principal(self) -> Plane:
        return principal_plane(self.table)

    def _plane(self, model: int) -> Plane:
        if isinstance(self.given, Plane):
            return self.given
        if model not in self._fitted:
            own = self.lineup.models[model]
            self._fitted[model] = fitted_plane(own, held_row(own, {}, []), range(len(self.schema)))[0]
        return self._fitted[model]

    def _map(self, model: int) -> Map:
        if isinstance(self.given, Map):
            return self.given
        if model not in self._maps:
            self._maps[model] = Map(self.lineup.models[model])
        return self._maps[model]

    def _section(self, settings: Settings) -> Section:
        first, held = self.lineup.models[0], np.array(settings.held)
        if settings.view == FEATURES:
            bounds = None if settings.bounds is None else np.array(settings.bounds)[: len(settings.axes)]
            for axis, position in enumerate(settings.axes if bounds is not None else ()):
                if (bands := self.schema.columns[position].categories) and bounds is not None:
                    bounds[axis] = _within(bounds[axis], -0.5, len(bands) - 0.5)
            return along(first, settings.axes, held, bounds)
        if settings.view == MAP:
            within = None if settings.bounds is None else np.array([_within(side, 0, 1) for side in settings.bounds])
            return on_map(first, self._map(settings.model), {}, within)
        plane = self._plane(settings.model) if settings.view == FITTED else self._principal
        section = choose_section(first, None, None, settings.bounds, plane)
        still = ~section.view.flat.directions.any(axis=0)
        section.view.flat.origin[still] = held[still]
        return section


def _within(side: Any, low: float, high: float) -> Array:
    """The part of a range that lies between these limits, or all between them if there is no such part."""
    part: Array = np.clip(side, low, high)
    return part if part[0] < part[1] else np.array([low, high])
