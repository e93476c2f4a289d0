"""Whole commands on a long CSV file, each in a process of its own."""

import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import joblib
import pyarrow.compute as pc
import pyarrow.parquet
from harness import Line, duration, size
from large_inputs import loans_file
from memory import peak_of

import demarcate as dm

_MOST_MEMORY = 1.5e9
_WARMING_ROWS = 20_000

_ON_ONE_CORE = "import os; os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})\n"
"""pandas reads on threads of its own, whatever the environment says."""
_COMMAND = "from demarcate._cli import run; run()"
_READ_WITH_ARROW = "import pyarrow.csv; pyarrow.csv.read_csv(sys.argv[1])"
_READ_WITH_PANDAS = "import pandas; pandas.read_csv(sys.argv[1])"
_READ_AND_PREDICT = """
import joblib, pyarrow.csv
model = joblib.load(sys.argv[2])
for batch in pyarrow.csv.open_csv(sys.argv[1], pyarrow.csv.ReadOptions(block_size=2**22)):
    model.predict(batch.to_pandas()[model.feature_names_in_])
"""


def plotting(megabytes: int = 1000) -> Iterator[Line]:
    table = loans_file(megabytes)
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = _run(_COMMAND, table, "--target", "status", "-o", Path(folder, "a.png"), verb="plot")
    work = f"`demarcate plot` on a {megabytes:,} MB CSV"
    peers = {"PyArrow": _run(_READ_WITH_ARROW, table)[0], "pandas": _run(_READ_WITH_PANDAS, table)[0]}
    note = ", ".join(f"{name} {duration(reading)}" for name, reading in peers.items())
    yield Line(f"{work}: against the quicker reader", seconds, min(peers.values()), slower=3, note=note)
    yield Line(f"{work}: peak memory, against 1.5 GB", peak, _MOST_MEMORY, slower=1, memory=True)


def advising(megabytes: int = 1000) -> Iterator[Line]:
    table = loans_file(megabytes)
    with tempfile.TemporaryDirectory() as folder:
        output, model = Path(folder, "a.parquet"), Path(folder, "model.joblib")
        seconds, peak = _run(_COMMAND, table, "--target", "status", "-o", output, verb="nearest")
        statuses = pyarrow.parquet.read_table(output, columns=["status"])["status"]
        joblib.dump(dm.from_table(table, "status")[0], model)
        peer, _ = _run(_READ_AND_PREDICT, table, model)
    note = f"{pc.sum(pc.equal(statuses, 'optimal')).as_py():,} of {len(statuses):,} rows optimal, in {size(peak)}"
    work = f"`demarcate nearest` on a {megabytes:,} MB CSV, default model: against reading it and calling `predict`"
    yield Line(work, seconds, peer, slower=100, note=note)


def _run(code: str, table: Path, *arguments: object, verb: str | None = None) -> tuple[float, int]:
    """The time and the peak memory of a script, after a run on the table's first rows and a reading of its bytes."""
    with tempfile.TemporaryDirectory() as folder, table.open("rb") as whole:
        short = Path(folder, table.name)
        short.write_bytes(b"".join(islice(whole, _WARMING_ROWS)))
        while whole.read(2**24):
            pass
        for path in (short, table):
            start = time.perf_counter()
            peak = peak_of(_ON_ONE_CORE + code, *filter(None, [verb, path, *arguments]))
    return time.perf_counter() - start, peak
