"""No row, column or value of a file is lost or changed on its way to a command's output."""

import datetime
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from truth import PENGUINS

import demarcate as dm
from demarcate._cli import main, models
from demarcate._files.reading import TableFile

PLANTS = "".join(f"{4.5 + n / 10},{n % 7},{'moss' if n % 3 else 'fern'}\n" for n in range(12))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fitted(monkeypatch):
    """The built-in models that commands fit."""
    found, make = [], models._pipeline
    monkeypatch.setattr(models, "_pipeline", lambda *arguments: found.append(make(*arguments)) or found[-1])
    return found


def text_file(content, target=None, **options):
    Path("t.csv").write_text(content, encoding="utf-8")
    return TableFile(Path("t.csv"), target, **options)


def workbook(*sheets, target="y"):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for state, rows in sheets:
        sheet = book.create_sheet()
        sheet.sheet_state = state
        for row in rows:
            sheet.append(row)
    book.active = len(sheets) - 1
    book.save("t.xlsx")
    return TableFile(Path("t.xlsx"), target).read()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([1.234, "1,5", 2], [1.234, 1.5, 2]),
        ([1.234, 2.5, 3.75, "1.200,5"], [1.234, 2.5, 3.75, 1200.5]),
        ([1.234, 1e-7, "$1,200.50"], [1.234, 1e-7, 1200.5]),
    ],
)
def test_a_workbooks_numbers_are_not_parsed_again(cells, values):
    frame = workbook(("visible", [["x", "z", "y"], *([cell, 5.678, "a"] for cell in cells)]))
    assert frame["x"].tolist() == values and (frame["z"] == 5.678).all()


@pytest.mark.parametrize("target", ["y", None])
@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_visible_sheets_come_first(state, target):
    frame = workbook((state, [["x", "y"], [1, "old"]]), ("visible", [["x", "y"], [2, "new"]]), target=target)
    assert frame["y"].tolist() == ["new"]


@pytest.mark.parametrize(
    ("first", "kept"),
    [
        ([4.5, 5.25, 6.5, 7, 8, 9], True),
        ([3750, 3800, 3250, 3450, 3650, 3625], True),
        ([3, 1, 3, 0, 0, 3], True),
        (list("abbaab"), True),
        ([0, 1, 2, 3, 4, 5], False),
        ([1, 2, 3, 1, 2, 3], False),
        ([310, 12, 97, 201, 55, 140], False),
        (["Fiat 128", "Volvo", "Merc 230", "Lotus", "Dino", "Honda"], False),
    ],
)
def test_a_nameless_first_column_is_kept_unless_it_labels_rows(first, kept):
    frame = text_file(",x,y\n" + "".join(f"{cell},1,a\n" for cell in first), "y").read()
    assert list(frame) == ["column 1"] * kept + ["x", "y"] and (not kept or frame["column 1"].tolist() == first)


def test_words_that_resemble_gaps():
    frame = text_file("ion,y\n" + "".join(f"{word},a\n" for word in ["Na", "Nan", "Null", "NA", "null", "K"])).read()
    assert frame["ion"].dropna().tolist() == ["Na", "Nan", "Null", "K"]


@pytest.mark.parametrize(
    "content",
    [PLANTS, "5.5,,fern\n" + PLANTS, "5.5,1,\n" + PLANTS, PLANTS.replace("moss", "1").replace("fern", "0")],
)
def test_a_table_without_a_header_keeps_all_rows(content, capsys):
    assert len(text_file(content).read()) == content.count("\n")
    assert main(["nearest", "t.csv", "-t", "column3", "-m", "tree", "-o", "a.csv"]) == 0
    assert len(pd.read_csv("a.csv")) == content.count("\n") and "no header" in capsys.readouterr().out
    for value in content.splitlines()[1].split(",")[2], content.splitlines()[3].split(",")[2]:
        assert main(["plot", "t.csv", "-t", value, "-o", "a.png"]) == 1 and "no header" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("header", "options"),
    [("2019,2020,kind", {}), ("0,1,2", {}), ("400,410,420", {"target": "420"}), ("1,2,moss", {"header": True})],
)
def test_numbers_as_names(header, options):
    assert text_file(f"{header}\n{PLANTS}", **options).names == header.split(",")


def test_a_missing_header_can_be_declared():
    with pytest.raises(dm.InputError, match="--no-header"):
        text_file("Ann,flute\nBo,drum\n", "column2")
    assert text_file("Ann,flute\nBo,drum\n", "column2", header=False).read()["column 2"].tolist() == ["flute", "drum"]


def test_rows_keep_the_files_numbers(capsys):
    assert text_file("Title\nx,y\n1,a\n\n2,\n3,b\n").read().index.tolist() == [1, 2, 3]
    text_file("x,y\n9,\n,a\n1,a\n2,b\n3,a\n")
    assert main(["separable", "t.csv", "-t", "y", "--drop-gaps", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["witness"]["rows"] == [3, 4, 5]


@pytest.mark.parametrize("source", ["csv", "parquet"])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize(("start", "gap"), [(2**53 - 20, False), (-(2**62), True), (2**63, True)])
def test_long_integers_keep_their_digits(source, ending, start, gap, monkeypatch):
    monkeypatch.setattr("demarcate._files.delimited.BLOCK_BYTES", 300)
    kind = "UInt64" if start >= 2**63 else "Int64"
    ids = pd.array([None if gap and n == 25 else start + n for n in range(40)], kind)
    frame = pd.DataFrame({"id": ids, "x": np.arange(40) % 8, "y": np.arange(40) % 8 > 3})
    getattr(frame, f"to_{source}")(f"t.{source}", index=False)
    assert main(["nearest", f"t.{source}", "-t", "y", "-m", "tree", "-o", f"a.{ending}"]) == 0
    written = getattr(pd, f"read_{ending}")(
        f"a.{ending}", **({"dtype": str} if ending == "csv" else {"dtype_backend": "pyarrow"})
    )
    assert [*map(int, written["id"].dropna())] == ids.dropna().tolist() and (written["status"] == "optimal").all()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(-(2**70), 2**70) | st.integers(2**53, 2**64), min_size=1, max_size=5))
def test_any_integers_are_read_exactly(tmp_path_factory, integers):
    path = tmp_path_factory.mktemp("integers") / "t.csv"
    path.write_text("x,y\n" + "".join(f"{each},a\n" for each in integers))
    assert [*map(int, TableFile(path, "y").read()["x"])] == integers


def test_a_text_column_that_starts_empty(monkeypatch):
    monkeypatch.setattr("demarcate._files.delimited.BLOCK_BYTES", 200)
    text_file("x,via,y\n" + "".join(f"{n % 9},{'web' * (n > 80)},{n % 9 > 4}\n" for n in range(100)))
    assert main(["nearest", "t.csv", "-t", "y", "-m", "tree", "-o", "a.csv"]) == 0
    assert pd.read_csv("a.csv")["via"].count() == 19


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "1e39"])
@pytest.mark.parametrize("command", ["plot -o a.png", "nearest -o a.csv -m forest"])
def test_infinite_cells_are_named(cell, command, capsys):
    text_file(f"a,b,y\n{PLANTS}1,{cell},moss\n")
    assert main([*command.split(), "t.csv", "-t", "y"]) == 1 and "row 13, b is" in capsys.readouterr().err


def test_dates():
    days = [datetime.datetime(2024, 1, 31), datetime.datetime(2024, 3, 1, 9, 30)]
    assert text_file("on,y\n2024-01-31,a\nNA,a\n2024-03-01T09:30,b\n").read()["on"].dropna().tolist() == days
    assert workbook(("visible", [["on", "y"], [days[0].date(), "a"], [days[1], "b"]]))["on"].tolist() == days
    assert text_file("on,y\n2024-03-01T10:30+01:00,a\n").read()["on"][1] == days[1].replace(tzinfo=datetime.UTC)
    with pytest.raises(dm.InputError, match=r"line 3 .* '2024-02-30', among dates"):
        text_file("on,y\n2024-01-31,a\n2024-02-30,a\n2024-03-01,b\n").read()


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%m/%d/%Y %H:%M"])
def test_dates_in_local_forms(form):
    days = pd.date_range("2024-05-02", periods=30)
    assert text_file("on;y\n" + "".join(f"{day:{form}};a\n" for day in days)).read()["on"].tolist() == list(days)


def test_days_that_could_be_months_are_not_guessed():
    assert text_file("on,y\n01/02/2024,a\n03/04/2024,b\n").read()["on"].tolist() == ["01/02/2024", "03/04/2024"]


@pytest.mark.parametrize("model", ["tree", "logistic"])
def test_a_built_in_model_takes_dates_as_ordered_numbers(model, fitted):
    days = pd.date_range("2024-01-01", periods=40, freq="3D")
    pd.DataFrame({"on": days, "y": days >= "2024-03-01"}).to_csv("t.csv", index=False)
    assert main(["nearest", "t.csv", "-t", "y", "-m", model, "-o", "a.csv"]) == 0
    written, calendar = pd.read_csv("a.csv", parse_dates=["on"]), pd.date_range(days[0], days[-1])
    first_true = calendar[fitted[0].predict(pd.DataFrame({"on": calendar})) == "True"][0]
    nearest = np.where(days < first_true, first_true, first_true - pd.Timedelta(days=1))
    assert (written["status"] == "optimal").all() and written["on"].tolist() == nearest.tolist()


@pytest.mark.parametrize("positive", ["Gentoo", "zebra"])
def test_the_positive_class_scores_above_zero(positive, capsys):
    frame = pd.read_csv(PENGUINS).replace("Gentoo", positive).dropna()
    frame.to_csv("t.csv", index=False)
    rows, own = frame[["bill_depth_mm", "flipper_length_mm"]], frame["species"] == positive
    for command in "separable", "perceptron":
        arguments = [command, "t.csv", "-t", "species", "-f", *rows, "--positive", positive, "-o", "a.png"]
        assert main([*arguments, "--json"]) == 0
        report = json.loads(capsys.readouterr().out)
        plane = report.get("hyperplane", report)
        assert report["classes"] == [f"not {positive}", positive]
        assert ((rows @ np.ravel(plane["w"]) + plane["b"] > 0) == own).all()


@pytest.mark.parametrize("command", ["separable", "perceptron"])
def test_a_printed_equation_separates_the_rows(command, capsys):
    text_file("x,y\n1000001,a\n1000002,a\n1000003,b\n1000004,b\n")
    assert main([command, "t.csv", "-t", "y"]) == 0
    w, b = re.search(r"(?:([\d.e+]+)·)?x − ([\d.e+]+) = 0", capsys.readouterr().out).groups("1")
    assert 1000002 < float(b) / float(w) < 1000003


def test_every_sentence_about_the_penguins_flips_the_forest(fitted, capsys):
    assert main(["nearest", str(PENGUINS), "-t", "species", "-m", "forest", "-o", "a.csv", "--json"]) == 0
    written, typed = pd.read_csv("a.csv"), pd.read_csv(PENGUINS).drop(columns="species")
    assert "reason" not in json.loads(capsys.readouterr().out) and (written["status"] == "optimal").all()
    assert (fitted[0].predict(typed) == written["original"]).all()
    typed = typed.astype(dict.fromkeys(typed.select_dtypes("number"), float))
    for row, sentence in enumerate(written["change"]):
        changes, old, new = re.fullmatch(r"(.+) turns (\w+) into (\w+)(?:; .*)?", sentence).groups()
        assert (old, new) == (written["original"][row], written["label"][row]) and old != new
        for name, value in re.findall(r"(\w+) \S+ → ([^,]+)", changes):
            typed.loc[row, name] = float(value) if typed[name].dtype == float else value
    assert (fitted[0].predict(typed) == written["label"]).all()
    pd.testing.assert_frame_equal(written[list(typed)], typed, check_dtype=False, check_exact=True)
