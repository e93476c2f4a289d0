"""Choose the reader for a file, or say what the file is instead."""

import re
from pathlib import Path

from demarcate._errors import InputError
from demarcate._files.delimited import Delimited
from demarcate._files.records import Arff, JsonRecords
from demarcate._files.sources import COMPRESSIONS, TableSource, Text
from demarcate._files.typed import Libsvm, Parquet
from demarcate._files.workbooks import Sheet

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_EXPORT = "Export its table as CSV or Parquet."
_NOT_TAKEN = {
    ".zip .tar .tgz .7z .rar": ("an archive", "Unpack it, and name the table that is in it."),
    ".xz .lzma .z": ("compressed in a way that is not read", "Decompress it, or compress it with gzip."),
    ".sqlite .sqlite3 .db": ("a database, such as SQLite's", "Export one table as CSV or Parquet."),
    ".duckdb": ("a DuckDB database", "Export one table as CSV or Parquet."),
    ".mdb .accdb": ("an Access database", "Export one table as CSV."),
    ".sav .zsav .por": ("an SPSS file", _EXPORT),
    ".dta": ("a Stata file", _EXPORT),
    ".sas7bdat .xpt": ("a SAS file", _EXPORT),
    ".rds .rda .rdata": ("an R data file", _EXPORT),
    ".mat": ("a MATLAB file", _EXPORT),
    ".h5 .hdf .hdf5": ("an HDF5 file", _EXPORT),
    ".npy .npz": ("a NumPy file", _EXPORT),
    ".feather .arrow .ipc": ("an Arrow file", _EXPORT),
    ".orc": ("an ORC file", _EXPORT),
    ".avro": ("an Avro file", _EXPORT),
    ".dbf": ("a dBase file", _EXPORT),
    ".xlsb .numbers": ("a kind of workbook that is not read", "Save it as .xlsx or CSV."),
    ".xml .html .htm .yaml .yml .toml .md": ("markup", "Save the table in it as CSV."),
    ".pdf .doc .docx .odt": ("a document", "Save the table in it as CSV."),
    ".ipynb .py": ("code", "Save its table as CSV or Parquet."),
    ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .svg": ("an image", "Name a table, such as a CSV file."),
    ".pkl .pickle .joblib": (
        "a pickle",
        "If it is a model, pass it with --model. If it is a table, save it as Parquet.",
    ),
    ".skops .onnx .pt .pt2 .pth .keras .cbm .ubj": ("a model file", "Pass it with --model, and name a table here."),
}
_TEXT_FORMATS = [
    (JsonRecords, (".json", ".jsonl", ".ndjson"), r'\s*(\[\s*)?\{\s*"'),
    (Arff, (".arff",), r"(?i)(\s*%.*\n)*\s*@relation\s"),
    (Libsvm, (".libsvm", ".svm", ".svmlight"), r"(\s*#.*\n)*\s*[-+]?[\d.]+([ \t]+(qid|\d+):[-+.\deE]+)+\s*(#|\n)"),
]
"""The reader, its endings, and how its text begins: such files often have no ending, and standard input has none."""


def open_source(path: Path, known: str | None, headed: bool | None) -> TableSource:
    """`known` is the name of one column, and `headed` says whether there is a header, if that is known."""
    _require_file(path)
    compressed = path.suffix in COMPRESSIONS
    ending = Path(path.stem if compressed else path).suffix.lower()
    for endings, (kind, advice) in _NOT_TAKEN.items():
        if ending in endings.split():
            raise InputError(f"{path.name} is {kind}, so it cannot be the table. {advice}")
    with path.open("rb") as file:
        is_parquet = file.read(5) == b"PAR1\x15"
    if compressed and not is_parquet and ending in (*_PARQUET, *_WORKBOOKS):
        raise InputError(f"{path.name} is compressed, and only text is read that way. Decompress it.")
    if is_parquet or ending in _PARQUET:
        return Parquet(path)
    if ending in _WORKBOOKS:
        return Sheet(path, known, headed)
    text = Text(path)
    for reader, own_endings, beginning in _TEXT_FORMATS:
        if ending in own_endings or re.match(beginning, text.sample):
            return reader(text)
    return Delimited(text, known, headed)


def _require_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{str(path)!r} is a folder. Name one table file in it, or join its parts into one.")
    if path.is_file():
        return
    if re.match(r"[a-z][a-z\d+]+:[/\\]", str(path)):
        raise InputError("The table is given as a URL, and nothing is fetched. Download it, and name the file.")
    raise InputError(f"There is no file {str(path)!r}. Check the name and the folder.")
