"""What the explorer computes, apart from any widget. A Study is shared by all tabs and never changes."""

import copy
import io
import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._api.cells import Cells
from demarcate._api.compare import compare_on, same_section
from demarcate._api.framing import along, choose_section, held_row
from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._api.nearest import nearest
from demarcate._api.nearest_result import Nearest
from demarcate._api.pairs import rank_pairs, showable
from demarcate._api.plane import Plane, fitted_plane, principal_plane
from demarcate._api.regions import divide_flat
from demarcate._api.threshold import threshold_kind, with_threshold
from demarcate._draw.display import Display, Options, Panel
from demarcate._draw.marks import row_names
from demarcate._draw.scene import Scene, compose, compose_comparison, stated
from demarcate._draw.ticks import round_step
from demarcate._draw.truth import named_for, read_truth
from demarcate._errors import InputError
from demarcate._forms.network import Network
from demarcate._forms.view import Predictor, Section
from demarcate._tables.times import is_time
from demarcate._types import Array, Rows

VIEWS = ("Two features", "Fitted plane", "Principal components")
FEATURES, FITTED, PRINCIPAL = range(3)
_MOST_IN_TIP = 8
_MATPLOTLIB = threading.Lock()


@dataclass(frozen=True)
class Settings:
    """What one tab looks at. `held` has a value for every column, and `bounds` is set once it has zoomed."""

    axes: tuple[int, ...]
    held: tuple[float, ...]
    view: int = FEATURES
    model: int = 0
    rival: int | None = None
    threshold: float | None = None
    cells: bool = False
    bounds: tuple[tuple[float, float], ...] | None = None


@dataclass(frozen=True, eq=False)
class Sight:
    settings: Settings
    modelled: ModelledTable
    scene: Scene
    cells: Cells | None


class Study:
    def __init__(self, models: Any, X: Rows, y: Any, features: Any, **reading: Any) -> None:
        several = isinstance(models, Mapping | list | tuple)
        listed = list(models.values() if isinstance(models, Mapping) else models) if several else [models]
        if X is None or not listed:
            raise InputError("explore needs a model and the rows X.")
        self.modelled_tables = named_for([apply_model(model, X, **reading) for model in listed], y)
        self._output, self._y = reading.get("output"), copy.deepcopy(y)
        self.names = (
            [*map(str, models)] if isinstance(models, Mapping) else [p.classifier.name for p in self.modelled_tables]
        )
        self._keys = list(models) if isinstance(models, Mapping) else list(range(len(listed))) if several else None
        self._truths = [read_truth(modelled, y) for modelled in self.modelled_tables]
        first = self.modelled_tables[0]
        self.schema, self.table = first.schema, first.table
        held, everything = held_row(first, {}, []), list(range(len(self.schema)))
        self.columns = sorted(showable(first, everything))
        axes = (
            rank_pairs(first, held, everything)[0][0]
            if features is None
            else choose_section(first, features, None, None).view.axes
        )
        if len(axes or ()) > 2:
            raise InputError("The explorer shows one or two features, not three.")
        self.columns = sorted({*self.columns, *(axes or ())})
        self.start = Settings(tuple(axes or ()), tuple(held.tolist()))
        self.ranges = np.column_stack(
            [f.reduce(np.where(np.isfinite(first.sample), first.sample, np.nan)) for f in (np.fmin, np.fmax)]
        )
        self.has_planes = bool((~self.schema.categorical[self.columns]).sum() > 2)
        self._fitted: dict[int, Plane] = {}

    def threshold_range(self, model: int) -> tuple[str, float, float, float] | None:
        """The kind of score that a two-class model can be cut on, its usual cut, and a range for that."""
        modelled = self.modelled_tables[model]
        if (kind := threshold_kind(modelled.classifier)) != "score":
            return None if kind is None else (kind, 0.5, 0.01, 0.99)
        scores = self.scores(modelled.predictor, modelled.sample[modelled.sample_codes >= 0][:500])[1]
        reach = float(np.ceil(np.abs(scores[:, -1] - scores[:, :-1].sum(axis=1)).max())) or 1.0
        return "score", 0.0, -reach, reach

    def slider_steps(self, position: int) -> tuple[float, int]:
        """A round step that crosses a column's range in 100 or more, or 1 for whole numbers; and its decimals."""
        if (column := self.schema.columns[position]).step:
            return max(column.step, round_step(np.ptp(self.ranges[position]))), 0
        exponent = int(np.floor(np.log10(np.ptp(self.ranges[position]) or 1))) - 2
        if not (np.nan_to_num(self.modelled_tables[0].sample[:, position], posinf=0, neginf=0) % 1).any():
            exponent = max(exponent, 0)
        return 10.0**exponent, max(-exponent, 0)

    def find_row(self, name: str) -> int:
        """The position of the first row with this name."""
        if name not in self._row_names:
            ends = f"{self._row_names[0]} to {self._row_names[-1]}"
            raise InputError(f"There is no row {name}. Rows go by the table's own index, from {ends}.")
        return self._row_names.index(name)

    def is_network(self, model: int) -> bool:
        return isinstance(self.modelled_tables[model].classifier.form, Network)

    def sight(self, settings: Settings) -> Sight:
        modelled = with_threshold(self.modelled_tables[settings.model], settings.threshold)
        section = same_section(self._section(settings), modelled)
        if settings.rival is None:
            scene = compose(divide_flat(modelled, section), self._truths[settings.model])
        else:
            both = compare_on(section, modelled, self.modelled_tables[settings.rival])
            modelled = both.a.modelled  # its groups may have taken the rival's names
            truth = self._truths[settings.model] if modelled.classifier.supervised else read_truth(modelled, self._y)
            scene = compose_comparison(both, truth)
        return Sight(
            settings, modelled, scene, Cells(modelled, section) if settings.cells and not section.view.bands else None
        )

    def scores(self, predictor: Predictor, values: Array) -> tuple[list[str], Array]:
        """The names of a model's scores, and a column of each. Probabilities are preferred."""
        classifier = predictor.classifier
        if not classifier.scorers or not len(values):
            return [], np.empty((len(values), 0))
        kind, scorer = min(classifier.scorers.items())
        rows = predictor.schema.rows(values.copy())
        scores = np.asarray(scorer(rows), dtype=float).reshape(len(values), -1)
        if scores.shape[1] > len(classifier.labels):
            return [], scores[:, :0]
        return [f"{kind} of {label}" for label in classifier.labels[-scores.shape[1] :]], scores

    def tips(self, sight: Sight) -> list[str]:
        marks, modelled = sight.scene.marks, sight.modelled
        values, labels = modelled.table.values[marks.rows], [*sight.scene.styles, "unknown"]
        names, found = self.scores(modelled.predictor, values[marks.predicted >= 0])
        scores = np.full((len(values), len(names)), np.nan)
        scores[marks.predicted >= 0] = found
        moving = sight.scene.result.section.view.axes or ()
        columns = [(p, modelled.schema.columns[p]) for p in dict.fromkeys([*moving, *range(len(self.schema))])][
            :_MOST_IN_TIP
        ]
        judged, rows = sight.scene.truth.codes is not None, row_names(modelled.table, marks.rows)
        best = np.argsort(-scores, axis=1)[:, :3].tolist()
        return [
            "\n".join(
                [
                    f"Row {row}: {f'{labels[own]}, ' if judged else ''}predicted {labels[predicted]}",
                    *(stated(column.name, column.decode(cells[p])) for p, column in columns),
                    *(f"{names[k]} = {own_scores[k]:.3g}" for k in top),
                ]
            )
            for row, own, predicted, cells, own_scores, top in zip(
                rows, marks.classes, marks.predicted, values.tolist(), scores.tolist(), best, strict=True
            )
        ]

    def nearest(self, settings: Settings, row: int, locked: Sequence[int]) -> Nearest:
        modelled = with_threshold(self.modelled_tables[settings.model], settings.threshold)
        rows, data = (modelled.schema.rows(values.copy()) for values in (modelled.table.values[[row]], modelled.sample))
        fixed = [modelled.schema.keys[modelled.schema.order_for(self.schema)[position]] for position in locked]
        found = nearest(modelled.classifier, rows, data=data, norm=1, scale="std", fixed=fixed, time_limit=2)
        found.rounded_values()  # rounding asks the model, which must not happen on the page's thread
        return found

    def export(self, sight: Sight, ending: str) -> bytes:
        if ending == "geojson":
            return json.dumps(sight.scene.result.to_geojson()).encode()
        with _MATPLOTLIB:
            display = Display([Panel(sight.scene, "", Options(cells=sight.cells is not None))], several=False)
            display._detached = True
            display.plot().figure_.savefig(file := io.BytesIO(), format=ending, dpi=200)
        return file.getvalue()

    def python(self, sight: Sight) -> str:
        """Code that draws the same view, given the same `model` or `models`, `X` and `y`."""
        settings, result = sight.settings, sight.scene.result
        first, second = (
            ("model" if self._keys is None else f"models[{self._keys[n or 0]!r}]")
            for n in (settings.model, settings.rival)
        )
        output = [f"output={self._output!r}"] * (self._output is not None)
        view = {
            FEATURES: f"features={[self.schema.keys[axis] for axis in settings.axes]!r}",
            FITTED: f"plane=dm.Plane.fit({', '.join([first, 'X', *output])})",
            PRINCIPAL: "plane=dm.Plane.pca(X)",
        }[settings.view]
        held = ", ".join(f"{key!r}: {_literal(value)}" for key, value in result.held.items())
        options = [view, *[f"at={{{held}}}"] * bool(held), f"bounds={result.bounds!r}"]
        options += [f"threshold={settings.threshold!r}"] * (settings.threshold is not None) + output
        if (names := self.modelled_tables[settings.model].classifier.names) is not None:
            options.append(f"classes={list(names)!r}")
        rows, cells = "X" if self._y is None else "X, y", ", cells=True" * (sight.cells is not None)
        arguments = "".join(f"\n    {option}," for option in options)
        made = f"dm.regions(\n    {first}, X," if settings.rival is None else f"dm.compare(\n    {first}, {second}, X,"
        return f"import demarcate as dm\n\nresult = {made}{arguments}\n)\ndm.plot(result, {rows}{cells})"

    @cached_property
    def _row_names(self) -> list[str]:
        return row_names(self.table, np.arange(len(self.table)))

    @cached_property
    def _principal(self) -> Plane:
        return principal_plane(self.table)

    def _section(self, settings: Settings) -> Section:
        first, held = self.modelled_tables[0], np.array(settings.held)
        if settings.view == FEATURES:
            bounds = None if settings.bounds is None else np.array(settings.bounds)[: len(settings.axes)]
            for axis, position in enumerate(settings.axes if bounds is not None else ()):
                if self.schema.categorical[position] and bounds is not None:
                    bounds[axis] = np.nan  # there is nothing beyond the bands
            return along(first, settings.axes, held, bounds)
        if settings.view == FITTED and settings.model not in self._fitted:
            own = self.modelled_tables[settings.model]
            self._fitted[settings.model] = fitted_plane(own, held_row(own, {}, []), range(len(held)))[0]
        section = choose_section(
            first,
            None,
            None,
            settings.bounds,
            self._fitted[settings.model] if settings.view == FITTED else self._principal,
        )
        still = ~section.view.flat.directions.any(axis=0)
        section.view.flat.origin[still] = held[still]
        return section

    def holding(self, settings: Settings, position: int, value: float) -> Settings:
        return replace(settings, held=(*settings.held[:position], float(value), *settings.held[position + 1 :]))


def _literal(value: Any) -> str:
    """Code for a value that needs no import. A column of dates or durations reads them from text."""
    return repr(None if value != value else str(value) if is_time(value) else value)
