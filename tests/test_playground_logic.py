"""What the playground works out, without a browser."""

import socket
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import demarcate as dm
from demarcate._errors import InputError
from demarcate._explore.learn import serving
from demarcate._explore.learn.board import Board
from demarcate._explore.learn.samples import generated
from demarcate._explore.learn.state import LINE, NETWORK, PERCEPTRON, State
from demarcate._explore.learn.uploads import Upload
from demarcate._files.questions import OpenQuestion

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


def read(query):
    return State.from_query({name: [values[0].encode()] for name, values in parse_qs(query).items()})


def content(state):
    return Board(generated(state.data, state.seed), state).content(state)


def test_addresses_of_the_first_release_open_whole():
    network = (
        "token=x&data=moons&seed=7&positive=2&points=%5B%5B1.5%2C-2.25%2C2%5D%2C%5B0.0%2C3.0%2C3%5D%5D&mode=2"
        "&line=%5B12.5%2C-1.0%2C2.0%2C1.0%5D&step=9&units=%5B%5B20.0%2C-0.5%2C31.25%2C-7.5%5D%2C%5B5.0%2C6.0%2C0.0%2C1.0"
        "%5D%5D&unit=1&bias=12.75&activation=tanh&evidence=1&lesson=4"
    )
    assert read(network) == State(
        data="moons",
        seed=7,
        positive=2,
        points=((1.5, -2.25, 2), (0, 3, 3)),
        mode=NETWORK,
        line=(12.5, -1, 2, 1),
        step=9,
        units=((20, -0.5, 31.25, -7.5), (5, 6, 0, 1)),
        unit=1,
        bias=12.75,
        activation="tanh",
        evidence=1,
        lesson=4,
    )
    assert "of 122 points" in content(read(network)).words
    words = content(read("token=x&data=xor&seed=3&mode=1&step=41")).words
    assert "Update 41, in epoch 11" in words and "= (−1, −1)\nb ← 0 − 1 = −1" in words


def test_new_settings_survive_the_address_and_damaged_ones_fall_back():
    state = State(moved=((3, 1.5, 2),), removed=(0, 9), upload="a&b=ü.csv", columns=("x y", '"', "#"))
    assert read(state.to_query()) == state
    damaged = "data=<b>&seed=-1&units=[[NaN,1,1,1]]&unit=7&mode=2&columns=5&removed={}&moved=[1]"
    assert read(damaged) == State(mode=2, unit=1)
    assert "of 60 points" in content(read("removed=[-4,900]&moved=[[-1,0,0],[70,0,0]]")).words


GRID_POINTS = st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.integers(0, 2)), min_size=2, max_size=7)


@given(GRID_POINTS, st.integers(0, 2))
def test_the_perceptrons_words_agree_with_the_problem_that_it_runs(points, positive):
    state = State(data="empty", points=tuple(points), positive=positive, mode=PERCEPTRON, step=500)
    X, signs = np.array(points)[:, :2], np.where(np.array(points)[:, 2] == positive, 1, -1)
    board = Board(generated("empty", 0), state)
    shown = board.content(state)
    if len(set(signs)) < 2:
        assert "needs points" in shown.words
    elif dm.separability(X, signs).separable:
        assert ">separable<" in shown.verdict.partition("</p>")[0] and "never" not in shown.words
        assert ("so it stops" in shown.words) == (len(board.steps) < 500)
    else:
        assert "not separable" in shown.verdict.partition("</p>")[0]
        assert "never stop" in shown.words and "limit of 500" in shown.words
        if board.cycle:
            first, last = board.cycle
            assert not sum(step.y * np.r_[X[step.row], 1] for step in board.steps[first:last]).any()


@given(st.lists(st.tuples(st.integers(-20, 20), st.integers(-20, 20)), min_size=4, max_size=4))
@example([[-4, -2], [-1, 19], [-12, 0], [-18, -3]])
def test_the_perceptron_judges_decimal_points_as_on_paper(tenths):
    points = tuple((x / 10, y / 10, n % 2) for n, (x, y) in enumerate(tenths))
    board = Board(generated("empty", 0), State(data="empty", points=points))
    rows = np.column_stack([tenths, [10] * 4]) * board.signs[:, None]
    weights = np.zeros(3, dtype=int)
    for step in board.steps[:40]:
        assert rows[step.row] @ weights <= 0
        weights += rows[step.row]
        wrong = rows @ weights <= 0
        assert board.mistakes(dm.Hyperplane(step.w_after, step.b_after)).tolist() == wrong.tolist()
        assert wrong.any() == (step is not board.steps[-1])


def test_a_narrow_gap_meets_the_limit_without_being_called_hopeless():
    words = content(State(data="empty", points=((3, 3, 0), (3.01, 3, 1), (3, -3, 0)), mode=PERCEPTRON, step=500)).words
    assert "limit of 500 updates" in words and "with more updates it would stop" in words


@pytest.mark.parametrize("mode", [LINE, NETWORK])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_score_of_zero_is_counted_and_ringed_whatever_the_class(mode, positive):
    upright = {"line": (0, 1, 1, 1), "units": ((0, 1, 1, 1),), "bias": 0, "activation": "identity"}
    shown = content(State(data="empty", points=((1, 0, 0), (1, 2, 1)), mode=mode, positive=positive, **upright))
    assert "2 of 2 points are on the wrong side, counting 2 with a score of 0." in shown.words
    assert len(shown.painting.sources["cues"]["x"]) == 2


@pytest.mark.parametrize(
    ("name", "cells"),
    [("n", range(12)), ("key", range(100, 160, 5)), ("k", [*range(5, 12), *range(5)]), ("PatientID", [7, 7, 3] * 4)],
)
def test_row_ids_and_coarse_columns_are_passed_over(name, cells):
    rows = [f"{cell},{n % 3},{n * 7 % 12}.5,{n * 5 % 12}.25,{'pq'[n % 2]}" for n, cell in enumerate(cells)]
    upload = Upload.read("t.csv", "\n".join([f"{name},grade,a,b,kind", *rows]).encode(), {})
    assert upload.likely_columns() == ("a", "b", "kind") and name in upload.axes


@pytest.mark.parametrize(
    ("header", "row", "target"),
    [("id,paid,a,b,c,sex", "{n},{w},{n}.5,{n}.2,{n}.1,{w}", "paid"), ("a,sex,b,Label", "{n}.5,{w},{n}.2,{k}", "Label")],
)
def test_the_classes_are_guessed_from_names_and_places(header, row, target):
    rows = [row.format(n=n, k=n % 3, w="pq"[n % 2]) for n in range(12)]
    assert Upload.read("t.csv", "\n".join([header, *rows]).encode(), {}).likely_columns() == ("a", "b", target)


def test_an_upload_keeps_its_row_numbers():
    upload = Upload.read("t.csv", b"a,b,kind\n1.5,2.5,p\n,3.5,q\n2.5,1.5,q\n", {})
    assert Board(upload.sample(upload.likely_columns()), State()).names == ["1", "3"]


@pytest.mark.parametrize(
    ("text", "choice", "first"),
    [
        ("a;b\n1,250;2,500\n1,750;3,125\n", "Decimals", 1.25),
        ("a;b\n1,250;2,500\n1,750;3,125\n", "Thousands", 1250),
        ("a;b\n1.250;2.500\n1.750;3.125\n", "Thousands", 1250),
        ("a,b\n1,2\n2,3\n<5,4\n", "Read that column as categories", "1"),
        ("a,b\nYes,2\nyes,3\n", "Keep them apart", "Yes"),
    ],
)
def test_each_question_of_the_reader_is_settled_by_its_choices(text, choice, first):
    with pytest.raises(OpenQuestion) as asked:
        Upload.read("t.csv", text.encode(), {})
    assert "--" not in asked.value.finding
    assert Upload.read("t.csv", text.encode(), asked.value.choices[choice]).frame["a"].iloc[0] == first


@pytest.mark.parametrize("text", ["\n \n", "\ufeff", "a,b,kind\n", ",,\n,,\n", "a\n1\n", "a,b,c\n1,2,p\n1,2\n"])
def test_a_table_with_nothing_to_show_says_so(text):
    with pytest.raises(InputError, match=r"empty|no rows|two number columns|has 2 cells"):
        Upload.read("t.csv", text.encode(), {}).likely_columns()


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(serving, "USUAL_PORT", port)
        with serving.serve(None) as page:
            assert urlsplit(page.url).port != port and f"Port {port} is in use" in capsys.readouterr().out
        with pytest.raises(OSError, match=f"Cannot serve on port {port}"):
            serving.serve(port)
