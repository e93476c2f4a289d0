"""Every kind of table is read alike, or refused by its name."""

import decimal
import io
import json
import os
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from truth import PENGUINS

import demarcate as dm
from demarcate._cli import main
from demarcate._files.reading import TableFile

FRAME = pd.read_csv(PENGUINS)[::4].reset_index(drop=True).replace("Dream", "Île de Rêve")
CSV = FRAME.to_csv(index=False)
KINDS = {"species": "{Adelie,Chinstrap,Gentoo}", "island": "string", "sex": "{male,female}", "year": "integer"}
ARFF = "% Penguins\n@RELATION birds\n" + "".join(f"@attribute {n} {KINDS.get(n, 'real')}\n" for n in FRAME) + "@data\n"
TEXTS = {
    "csv": CSV,
    "jsonl": FRAME.to_json(orient="records", lines=True, force_ascii=False),
    "json": FRAME.to_json(orient="records", indent=2),
    "txt": FRAME.to_csv(sep=" ", index=False, na_rep="NA"),
    "dat": FRAME.to_csv(sep=" ", na_rep="NA", index_label=False),
    "prn": FRAME.replace("Île de Rêve", '"Île de Rêve"').to_string(index=False).replace("  1", " \t1"),
    "arff": ARFF + FRAME.replace("Île de Rêve", "'Île de Rêve'").to_csv(index=False, header=False, na_rep="?"),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, content):
    with pa.output_stream(name) as file:
        file.write(content.encode())
    return Path(name)


def pipe_in(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize("name", ["t.{}", "t.{}.gz", "t.{}.bz2", "t.{}.zst", "t.lz4", "t"])
@pytest.mark.parametrize("kind", TEXTS)
def test_each_format_gives_the_same_table(kind, name, monkeypatch):
    monkeypatch.setattr("demarcate._files.sources.BATCH_CELLS", 300)
    file = TableFile(written(name.format(kind), TEXTS[kind]), "species")
    for frame in file.read(), pd.concat(file.batches()):
        pd.testing.assert_frame_equal(frame.reset_index(drop=True), FRAME, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize("name", ["t.libsvm", "t.txt"])
def test_libsvm(name, zero_based):
    X = np.random.default_rng(0).integers(0, 3, (40, 3)) / 4 + [0.5, 0, 0]
    y = np.where(X[:, 1] > 0.3, 1, -1)
    dump_svmlight_file(X, y, name, zero_based=zero_based, comment="made up")
    model, rows, labels = dm.from_table(name, "label", "tree")
    assert list(rows) == [f"column {n + 1 - zero_based}" for n in range(3)]
    assert (rows.to_numpy() == X).all() and (labels == y).all() and (model.predict(rows) == y).all()


def test_xgboost_takes_what_libsvm_leaves_out_as_gaps():
    xgboost = pytest.importorskip("xgboost")
    X = np.random.default_rng(0).integers(-1, 2, (60, 2)).astype(float)
    dump_svmlight_file(X, X[:, 0] < 1, "t.svm")
    sparse, y = load_svmlight_file("t.svm")
    xgboost.XGBClassifier(n_estimators=3).fit(sparse, y).save_model("m.json")
    assert main(["nearest", "t.svm", "-t", "label", "-m", "m.json", "-o", "a.csv"]) == 0
    assert pd.read_csv("a.csv")["original"].tolist() == y.tolist()


def test_sparse_arff_with_dates_and_numbered_categories():
    header = "@relation r\n@attribute 'sent on' date 'yyyy-MM-dd'\n@attribute n integer\n@attribute zone {1,2}\n@data\n"
    frame = TableFile(written("t.arff", header + "{0 2024-03-01, 2 2}\n2024-03-02,2.5,1\n")).read()
    assert frame.to_numpy().tolist() == [[pd.Timestamp("2024-03-01"), 0, "2"], [pd.Timestamp("2024-03-02"), 2.5, "1"]]


def test_json_records_may_differ():
    lines = [{"id": 2**60 + 1, "x": 1.234, "tags": ["a"]}, {"x": "1,5", "late": True}]
    file = TableFile(written("t.jsonl", "\n\n".join(map(json.dumps, lines))))
    frame = file.read()
    assert list(frame) == ["id", "x", "late"] and "tags" in file.notes[0]
    assert frame["id"][1] == 2**60 + 1 and frame["x"].tolist() == [1.234, 1.5] and frame["late"][2]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("  1.5   2 a\n 10.5\t3 b  \n\n", [[1.5, 2, "a"], [10.5, 3, "b"]]),
        ("x z y\n1,5 2,5 a\n3,5 4,5 b\n", [[1.5, 2.5, "a"], [3.5, 4.5, "b"]]),
        ("My table\nx, y\n1, a\n2, b\n", [[1, "a"], [2, "b"]]),
        ("full name,x\nAnn Lee,1\nBo Ray,2\n", [["Ann Lee", 1], ["Bo Ray", 2]]),
    ],
)
def test_spaces_separate_only_where_no_mark_does(content, rows):
    assert TableFile(written("t.txt", content)).read().to_numpy().tolist() == rows


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_standard_input_gives_the_files_answers(kind, monkeypatch):
    command = ["nearest", "-t", "species", "-m", "tree", "-o"]
    assert main([*command, "a.csv", str(written("t.csv", CSV))]) == 0
    pipe_in(monkeypatch, FRAME.to_parquet() if kind == "parquet" else TEXTS[kind].encode())
    assert main([*command, "b.csv", "-"]) == 0
    assert Path("b.csv").read_text() == Path("a.csv").read_text()


def test_a_job_on_standard_input_resumes_and_leaves_no_copy(monkeypatch, capsys, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    command = ["nearest", "-", "-t", "species", "-m", "tree", "-o", "a.csv"]
    with monkeypatch.context() as patch:
        patch.setattr("demarcate._files.parts.Parts.finish", interrupt)
        pipe_in(patch, CSV.encode())
        assert main(command) == 130
    pipe_in(monkeypatch, CSV.encode())
    assert main(command) == 0 and f"Resuming after {len(FRAME)}" in capsys.readouterr().out
    assert not any((tmp_path / "temporary").iterdir())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(capsys):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=[b"x,y\n1,a\nten,b\n2,a\n3,b\n"], daemon=True).start()
    assert main(["separable", "pipe", "-t", "y"]) == 1 and "line 3 of standard input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.zip", "PK", "an archive.* Unpack"),
        ("t.tar.gz", "x", "an archive"),
        ("t.csv.xz", "x", "Decompress"),
        ("t.xlsx.gz", "x", "Decompress"),
        ("t.sav", "$FL2", "SPSS.* Export"),
        ("t.dta", "<stata_dta>", "Stata"),
        ("t.PNG", "x", "an image"),
        ("t.skops", "PK", "model file.*--model"),
        ("t.parquet", "x,y", "Cannot read t.parquet"),
        ("t.json", '{"learner": {"trees": []}, "version": [3]}', "JSON, but no table.*--model"),
        ("t.json", '{\n "a": 1\n}', "Line 1 .* no JSON record"),
        ("t.json", "[1, 2]", "JSON, but no table"),
        ("t.jsonl", '{"x": 1}\n{"x": 2}\n\n{"x": "?!"}', "line 4 .* among numbers"),
        ("t.arff", "@relation r\n@attribute y {a}\n@data\nb\n", "not ARFF .* line 4"),
        ("t.svm", "1 2:1 1:1\n", "not libsvm"),
        ("t.svm", "1 99999999:1\n", "limit .* sparse matrix"),
        ("t.txt", "x z y\n1 2 a\n1 b\n3 4 b\n", "Line 3 .* 2 cells"),
    ],
)
def test_what_is_not_read_is_named(name, content, message):
    with pytest.raises(dm.InputError, match=message):
        TableFile(written(name, content)).read()


def test_other_things_that_are_no_table(capsys):
    with closing(sqlite3.connect("t.sqlite")) as database:
        FRAME.to_sql("birds", database)
    Path("cut.csv.gz").write_bytes(written("t.csv.gz", CSV).read_bytes()[:-50])
    names = {"t.sqlite": "SQLite", ".": "a folder", "https://example.invalid/t.csv": "URL", "cut.csv.gz": "read cut"}
    for name, message in names.items():
        assert main(["separable", name, "-t", "y"]) == 1 and message in capsys.readouterr().err


def test_parquet_decimals_are_numbers():
    columns = {"price": ["0.07", "-1234.56", None], "account": [str(2**60 + 1), "2", "3"]}
    table = pa.table({name: [cell and decimal.Decimal(cell) for cell in cells] for name, cells in columns.items()})
    pyarrow.parquet.write_table(table, "t.parquet")
    assert TableFile(Path("t.parquet"), "account").read()["account"].tolist() == columns["account"]
    frame = TableFile(Path("t.parquet")).read()
    assert frame["price"].dropna().tolist() == [0.07, -1234.56] and frame["account"].tolist() == [2**60 + 1, 2, 3]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_an_empty_column_and_booleans_with_gaps(kind):
    frame = FRAME.assign(blank=None, ringed=np.resize([True, False, None], len(FRAME)))
    getattr(frame, f"to_{kind}")(f"t.{kind}", index=False)
    assert main(["nearest", f"t.{kind}", "-t", "species", "-m", "tree", "-o", "a.csv"]) == 0
    assert (pd.read_csv("a.csv")["status"] == "optimal").all()


def test_an_accountants_minus():
    frame = TableFile(written("t.csv", 'x\n(1.20)\n"($1,200.50)"\n$(3)\n4\n5.5-')).read()
    assert frame["x"].tolist() == [-1.2, -1200.5, -3, 4, -5.5]


def test_a_row_of_totals_is_no_class():
    rows = "x,y\n" + "".join(f"{n / 10},{n % 2}\n" for n in range(10))
    assert len(TableFile(written("t.csv", rows + "4.6,rare"), "y").read()) == 11
    with pytest.raises(dm.InputError, match=r"line 12 .* totals"):
        TableFile(written("t.csv", rows + "4.5,Total"), "y").read()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e15, 1e15) | st.integers(-99, 99) | st.sampled_from(["", "nan", "NA"]), min_size=1))
def test_clean_and_untidy_numbers_are_read_alike(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("numbers") / "t.csv"
    path.write_text("clean,untidy,y\n" + "".join(f"{cell}, {cell} ,a\n" for cell in cells))
    frame, truth = TableFile(path, "y").read(), [np.nan if isinstance(cell, str) else cell for cell in cells]
    np.testing.assert_array_equal(frame[["clean", "untidy"]].T, [truth, truth])
