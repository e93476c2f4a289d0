"""From a key press on a slider to the painted picture, against a bare Bokeh page that swaps ready polygons."""

import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from bokeh import models
from bokeh.plotting import figure
from harness import Line
from playwright.sync_api import sync_playwright
from samples import MODELS
from sklearn.datasets import make_moons

import demarcate as dm
from demarcate._explore.learn.playground import Playground
from demarcate._explore.server import Page

_PRESS = """async (handle, key) => {
    const changed = Bokeh.documents[0].get_model_by_name("shapes").properties.data.change;
    const start = performance.now();
    await new Promise((resolve) => {
        const once = () => { changed.disconnect(once); requestAnimationFrame(() => setTimeout(resolve)); };
        changed.connect(once);
        handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    });
    return performance.now() - start;
}"""


def latency(browser: Any, url: str, title: str) -> float:
    page = browser.new_page(viewport={"width": 1366, "height": 900})
    page.goto(url)
    page.wait_for_function("window.Bokeh?.documents[0]?.get_model_by_name('shapes').data.xs.length", timeout=120_000)
    handle, times = page.locator(".bk-Slider", has_text=title).get_by_role("slider"), []
    for key in ["ArrowRight", "ArrowLeft"] * 12:
        page.wait_for_timeout(250)
        times.append(handle.evaluate(_PRESS, key))
    page.close()
    return float(np.median(times[4:])) / 1000


def bare_page(results: list[Any], X: Any) -> Any:
    def data(result: Any) -> dict[str, Any]:
        rings = [
            [[*map(shapely.get_coordinates, shapely.get_rings(part))] for part in area.geoms]
            for area in result.polygons.values()
        ]
        xs, ys = ([[[ring[:, axis].copy() for ring in part] for part in area] for area in rings] for axis in (0, 1))
        return {"xs": xs, "ys": ys}

    ready = [*map(data, results)]

    def build(document: Any) -> None:
        source = models.ColumnDataSource(dict(ready[0]), name="shapes")
        plot = figure(width=760, height=540, x_range=results[0].bounds[0], y_range=results[0].bounds[1])
        plot.multi_polygons("xs", "ys", fill_alpha=0.3, source=source)
        plot.scatter(X[:5000, 0], X[:5000, 1])
        slider = models.Slider(title="Bare", start=0, end=1, value=0, step=1)
        slider.on_change("value", lambda attribute, old, new: source.update(data=dict(ready[new])))
        document.add_root(models.Column(children=[slider, plot]))

    return build


def pages() -> Iterator[Line]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-background-networking"]
        )
        for name, rows in (("forest", 1000), ("3×64 network", 1000), ("forest", 100_000)):
            X, y = make_moons(rows, noise=0.25, random_state=0)
            X = np.column_stack([X, np.random.default_rng(0).normal(y / 2)])
            model, step = MODELS[name]().fit(X[:1000], y[:1000]), 0.01
            results = [dm.regions(model, X, features=[0, 1], at={2: np.median(X[:, 2]) + shift}) for shift in (0, step)]
            with dm.explore(model, X, y, features=[0, 1], block=False) as ours, Page(bare_page(results, X)) as bare:
                note = f"{sum(map(shapely.get_num_coordinates, results[0].polygons.values())):,} vertices"
                yield Line(
                    f"slider to picture, {name}, {rows:,} rows",
                    latency(browser, ours.url, "x₃"),
                    latency(browser, bare.url, "Bare"),
                    slower=2,
                    note=note,
                )
        X, _ = make_moons(60, noise=0.25, random_state=0)
        lines = [dm.regions(dm.Hyperplane([1, 1], bias), X) for bias in (0, 0.05)]
        with Page(Playground) as ours, Page(bare_page(lines, X)) as bare:
            times = latency(browser, ours.url, "Offset"), latency(browser, bare.url, "Bare")
            yield Line("slider to picture, playground", *times, slower=2)
        browser.close()
