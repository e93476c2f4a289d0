"""Both renderers draw what the scene holds, and so agree with each other."""

import html
import re

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from test_plot import caption, legend
from truth import blobs

import demarcate as dm
from demarcate._draw.display import Display
from demarcate._explore.canvas import Painting
from demarcate._explore.explorer.exploration import Exploration, Settings
from demarcate._scene.evidence import evidence_scenes


def explored(axes, rival=None):
    X, y = blobs(3, columns=3)
    models = [LogisticRegression().fit(X, y), DecisionTreeClassifier(max_depth=2).fit(X, y)]
    exploration = Exploration(models, X, y, axes)
    return exploration.content(Settings(exploration.start.axes, exploration.start.held, rival=rival)).scene


SCENES = {
    "regions": lambda: explored([0, 1]),
    "strip": lambda: explored([0]),
    "comparison": lambda: explored([0, 1], rival=1),
    "margin": lambda: evidence_scenes(dm.separability([[0, 0], [1, 0], [0, 3], [1, 4]], [0, 0, 1, 1]), None)[0],
    "witness": lambda: evidence_scenes(dm.separability([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]), None)[0],
}


def words(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


@pytest.mark.parametrize("name", SCENES)
def test_a_figure_and_a_page_show_the_same(name):
    scene = SCENES[name]()
    figure, page = Display([scene], [None]).plot(), Painting.of(scene, dict.fromkeys(range(150), ""))
    assert re.findall("</span>([^<]+)</span>", page.legend) == legend(figure)
    assert words(page.caption) == caption(figure)
    in_figure = {tuple(place) for markers in figure.ax_.collections for place in markers.get_offsets().data}
    on_page = {place for part in ("rows", "cues") for place in zip(*map(page.sources[part].get, "xy"), strict=True)}
    assert in_figure == on_page and len(page.sources["shapes"]["xs"]) == len(figure.ax_.patches)


@pytest.mark.parametrize("units", [(1, 1), (1e-6, 1e6)])
def test_the_margin_passes_through_the_support_rows(units):
    X = np.array([[0, 0], [3, 1], [0, 3], [2, 5]]) * units
    answer = dm.separability(X, [0, 0, 1, 1])
    *_, separator, upper, lower = evidence_scenes(answer, None)[0].lines
    scores = [answer.hyperplane.score(line.runs[0]) for line in (separator, upper, lower)]
    np.testing.assert_allclose(scores, [[0, 0], [1, 1], [-1, -1]], atol=1e-4)
