"""Every row comes out exactly once, whatever happens to a run or to its stored parts."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import demarcate as dm
from demarcate._cli import main
from demarcate._files.parts import Parts, open_parts

STORED = Path(__file__).parent / "stored" / "format_1"
ENDINGS = pytest.mark.parametrize("ending", ["csv", "parquet"])
ROWS = list(range(1, 31))


@pytest.fixture(autouse=True)
def _beside_the_table(tmp_path, monkeypatch):
    shutil.copy(STORED / "loans.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def run(output, *more):
    return main([*f"nearest loans.csv -t risk -m tree --norm 1 --scale income=10 -o {output}".split(), *more])


def read(path):
    return pd.read_csv(path) if str(path).endswith("csv") else pd.read_parquet(path)


def run_with(hook, output, monkeypatch, *more):
    """Run in parts of two rows, with `hook` called before each is stored."""
    add = Parts.add
    with monkeypatch.context() as patch:
        patch.setattr("demarcate._files.streaming._SECONDS_PER_PART", 1e-9)
        patch.setattr(Parts, "add", lambda parts, rows: (hook(parts), add(parts, rows)))
        return run(output, *more)


def interrupted(output, monkeypatch, *more):
    def stop(parts):
        if parts.done == 10:
            raise KeyboardInterrupt

    assert run_with(stop, output, monkeypatch, *more) == 130
    return sorted(Path(f"{output}.partial").glob("rows-*"))


def flip_a_bit(part, other):
    content = bytearray(part.read_bytes())
    content[-12] ^= 1
    part.write_bytes(content)


DAMAGES = {
    "missing": lambda part, other: part.unlink(),
    "empty": lambda part, other: part.write_bytes(b""),
    "cut short": lambda part, other: part.write_bytes(part.read_bytes()[:-2]),
    "zeroed": lambda part, other: part.write_bytes(bytes(part.stat().st_size)),
    "another part's rows": lambda part, other: shutil.copy(other, part),
    "one bit": flip_a_bit,
}


@ENDINGS
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_part_is_done_again(damage, ending, monkeypatch, capsys):
    parts = interrupted(f"a.{ending}", monkeypatch)
    DAMAGES[damage](parts[2], parts[0])
    assert run(f"whole.{ending}") == 0 and capsys.readouterr()
    assert run(f"a.{ending}", "--json") == 0
    report, written = json.loads(capsys.readouterr().out), read(f"a.{ending}")
    assert report["resumed"] == 8 and report["statuses"] == Counter(written["status"])
    assert written["row"].tolist() == ROWS and written.equals(read(f"whole.{ending}"))
    assert {path.name for path in Path().iterdir()} == {"loans.csv", f"a.{ending}", f"whole.{ending}"}


@ENDINGS
@pytest.mark.parametrize("damage", [None, *list(DAMAGES)[:-1]])
def test_a_job_stored_without_checksums_resumes(damage, ending, capsys):
    folder = shutil.copytree(STORED / f"nearest.{ending}.partial", Path(f"nearest.{ending}.partial"))
    first, second = sorted(folder.glob("rows-*"))
    kept = pd.concat([read(first), read(second)], ignore_index=True)
    if damage:
        DAMAGES[damage](first, second)
    assert run(f"nearest.{ending}", "--json") == 0
    report, written = json.loads(capsys.readouterr().out), read(f"nearest.{ending}")
    assert report["resumed"] == (8 if damage else 10) and sum(report["statuses"].values()) == 30
    assert written["row"].tolist() == ROWS
    pd.testing.assert_frame_equal(written[2:10], kept[2:])


def test_a_job_in_format_1_keeps_the_defaults_that_it_began_with(capsys):
    shutil.copytree(STORED / "defaults.csv.partial", "defaults.csv.partial")
    command = ["nearest", str(STORED / "guests.csv"), "-t", "returned", "-o", "defaults.csv", "--json"]
    assert main([*command, "--count", "2"]) == 1 and "--restart" in capsys.readouterr().err
    assert main(command) == 0
    report, written, expected = json.loads(capsys.readouterr().out), read("defaults.csv"), read(STORED / "finished.csv")
    assert report["resumed"] == 10 and report["measure"] == "L2 distance in the features' own units"
    assert list(written) == list(expected) and written["label"].equals(expected["label"])
    np.testing.assert_allclose(written["distance"], expected["distance"], rtol=1e-4)
    assert main(command) == 0 and "standard deviations" in capsys.readouterr().out


def test_routes_resume_with_their_rows(monkeypatch):
    assert run("whole.csv", "--count", "2") == 0
    parts = interrupted("a.csv", monkeypatch, "--count", "2")
    assert json.loads(Path("a.csv.partial/job.json").read_text())["format"] == 2
    parts[1].unlink()
    assert run("a.csv", "--count", "2") == 0 and (written := read("a.csv")).equals(read("whole.csv"))
    assert written["row"][written["route"] == 1].tolist() == ROWS and len(written) > 30


@pytest.mark.parametrize("more", [[], ["--restart"]])
def test_a_second_run_is_refused_and_harms_nothing(more, monkeypatch, capsys):
    statuses = []
    assert run_with(lambda parts: parts.done == 6 and statuses.append(run("a.csv", *more)), "a.csv", monkeypatch) == 0
    assert statuses == [1] and "Another run" in capsys.readouterr().err and read("a.csv")["row"].tolist() == ROWS


def test_the_lock_ends_with_its_process():
    code = "from demarcate._files.writing import *\nwith sole_writer(Path('a.csv')): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        refused = run("a.csv")
        other.kill()
    assert refused == 1 and run("a.csv") == 0 and len(list(Path().iterdir())) == 2


def test_a_part_that_vanishes_during_the_run(monkeypatch, capsys):
    def remove(parts):
        if parts.done == 6:
            min(parts.folder.glob("rows-*")).unlink()

    Path("a.csv").write_text("old")
    assert run_with(remove, "a.csv", monkeypatch) == 1 and "removed" in capsys.readouterr().err
    assert Path("a.csv").read_text() == "old"
    assert run("a.csv") == 0 and "after 28" in capsys.readouterr().out and read("a.csv")["row"].tolist() == ROWS


def test_a_table_that_changes_during_the_run(monkeypatch, capsys):
    monkeypatch.setattr("demarcate._files.delimited.BLOCK_BYTES", 200)

    def grow(parts):
        with Path("loans.csv").open("a") as file:
            file.write("50,York,good\n")

    assert run_with(grow, "a.csv", monkeypatch) == 1 and "changed" in capsys.readouterr().err
    assert not Path("a.csv").exists()


@pytest.mark.parametrize("note", [None, "", "[]", '{"format": 99}'])
def test_rows_of_an_unknown_job_are_neither_used_nor_lost(note, monkeypatch, capsys):
    parts = interrupted("a.csv", monkeypatch)
    Path("a.csv.partial/job.json").unlink()
    Path("a.csv.partial/mine.txt").touch()
    if note is not None:
        Path("a.csv.partial/job.json").write_text(note)
    assert run("a.csv") == 1 and "--restart" in capsys.readouterr().err and all(map(Path.exists, parts))
    assert run("a.csv", "--restart") == 0 and read("a.csv")["row"].tolist() == ROWS
    assert [path.name for path in Path("a.csv.partial").iterdir()] == ["mine.txt"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 22), st.integers(1, 9)), max_size=6), st.sampled_from(["csv", "parquet"]))
def test_any_stored_ranges_give_each_row_once(tmp_path_factory, stored, ending):
    def table(rows):
        return pa.table({"row": np.array(rows), "status": ["optimal"] * len(rows), 'a\n"b"': ["c\nd"] * len(rows)})

    output = tmp_path_factory.mktemp("parts") / f"a.{ending}"
    with open_parts(output, {}, False) as parts:
        for first, length in stored:
            parts.add(table(range(first, first + length)))
    with open_parts(output, {}, False) as parts:
        parts.recover(table([1]).schema, 20)
        if missing := parts.missing(20):
            with pytest.raises(dm.InputError):
                parts.finish(20)
        for rows in missing:
            parts.add(table(rows))
        parts.finish(20)
    assert read(output)["row"].tolist() == list(range(1, 21)) and parts.statuses == {"optimal": 20}
