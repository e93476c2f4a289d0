import json

import pytest
import shapely
from truth import PENGUINS

from demarcate._cli import main
from demarcate._cli.models import BUILT_IN

TABLE = [str(PENGUINS), "--target", "species"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_demo(tmp_path, capsys):
    assert main(["demo"]) == 0
    assert (tmp_path / "demarcate-demo.png").read_bytes().startswith(b"\x89PNG")
    assert "Gorman" in capsys.readouterr().out


@pytest.mark.parametrize("model", BUILT_IN)
def test_built_in_models(model, tmp_path, capsys):
    arguments = ["regions", *TABLE, "--features", "bill_length_mm", "bill_depth_mm", "--model", model, "--json"]
    assert main([*arguments, "-o", "a.geojson"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["held_out_accuracy"] > 0.9 and report["exact"] == (model not in ("svm", "knn"))
    document = json.loads((tmp_path / "a.geojson").read_text())
    total = sum(shapely.geometry.shape(feature["geometry"]).area for feature in document["features"])
    assert total == pytest.approx(shapely.box(*document["bbox"]).area)
    assert main(arguments) == 0
    assert json.loads(capsys.readouterr().out) == document  # seeded, and printed without -o


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_picture_formats(name, start, tmp_path, capsys):
    view = ["-f", "Bill Length MM", "island", "--at", "sex=female", "--bounds", "30", "60", "-0.5", "2.5"]
    assert main(["plot", *TABLE, *view, "-o", name]) == 0
    assert [path.name for path in tmp_path.iterdir()] == [name] and (tmp_path / name).read_bytes().startswith(start)
    assert "held-out accuracy" in capsys.readouterr().out


def test_a_table_too_small_to_hold_rows_out(tmp_path, capsys):
    (tmp_path / "and.csv").write_text("a,b,out\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n")
    assert main(["plot", "and.csv", "-t", "out", "-m", "knn", "-o", "a.png"]) == 0
    assert "fitted on all 4 rows" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.csv", "-t", "species", "-o", "a.png"], "no file 'nothing.csv'"),
        ([str(PENGUINS), "-t", "specie", "-o", "a.png"], "Did you mean 'species'"),
        ([str(PENGUINS), "-t", "bill_length_mm", "-o", "a.png"], "too many for classes"),
        ([str(PENGUINS), "-o", "a.png"], "--target"),
        ([*TABLE, "-o", "a.txt"], ".png"),
        ([*TABLE, "-o", "no/a.png"], "folder"),
        ([*TABLE, "-o", "a.png", "--model", "oak"], "'forest'"),
        ([*TABLE, "-o", "a.png", "--features", "wing", "year"], "No column 'wing'"),
        ([*TABLE, "-o", "a.png", "--at", "island=Mars"], "'Biscoe'"),
        ([*TABLE, "-o", "a.png", "-f", "year", "--bounds", "0", "inf"], "finite"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert main(["plot", *arguments]) != 0
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "compiling" not in line]
    assert message in line and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("failure", "status"), [(OSError(28, "No space left on device"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failed_write_keeps_the_old_file(failure, status, tmp_path, monkeypatch):
    def write_half(self, path):
        path.write_bytes(b"half")
        raise failure

    monkeypatch.setattr("demarcate.Picture.save", write_half)
    (tmp_path / "a.png").write_bytes(b"old")
    assert main(["plot", *TABLE, "-o", "a.png"]) == status
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.png": b"old"}
