"""Tables as people save them."""

import re

import numpy as np
import pandas as pd
import pytest
from truth import PENGUINS

import demarcate as dm
from demarcate._cli import main
from demarcate._files.reading import TableFile

CLEAN = PENGUINS.read_text()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)
SAVED_AS = {
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons and decimal commas": EUROPEAN.encode(),
    "grouped thousands": re.sub(r";(\d)(\d{3});", r";\1.\2;", EUROPEAN).encode(),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252 with a title": ("Manchots de l'été;;;;;;;\n\n" + EUROPEAN).encode("cp1252"),
    "a title with a comma": ("Penguins, Palmer Station\n" + CLEAN).encode(),
    "sep line": ("sep=;\n" + EUROPEAN).encode(),
    "empty rows": CLEAN.replace("2007\n", "2007\n,,,,,,,\n\n  \n").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "letter case": (HEADER.upper().replace("_", " ") + "\n" + BODY).encode(),
    "blank gaps": CLEAN.replace("NA", "").encode(),
    "final separators": (HEADER + "\n" + BODY.replace("\n", ",\n")).encode(),
    "row numbers": pd.read_csv(PENGUINS).to_csv().encode(),
}


def regions_of(path, capsys):
    assert main(["regions", str(path), "-t", "species", "-f", "bill_length_mm", "body_mass_g"]) == 0
    return capsys.readouterr().out.rpartition('"features"')[2]


@pytest.mark.parametrize("variant", [*SAVED_AS, "xlsx", "parquet"])
def test_same_regions_as_the_clean_file(variant, tmp_path, capsys):
    path = tmp_path / f"table.{'csv' if variant in SAVED_AS else variant}"
    if variant == "xlsx":
        pd.read_csv(PENGUINS).to_excel(path, startrow=2, startcol=1, index=False)
    elif variant == "parquet":
        pd.read_csv(PENGUINS).to_parquet(path)
    else:
        path.write_bytes(SAVED_AS[variant])
    assert regions_of(path, capsys) == regions_of(PENGUINS, capsys)


def read(tmp_path, content, **options):
    (tmp_path / "t.csv").write_text(content, encoding="utf-8")
    return TableFile(tmp_path / "t.csv", "y", **options).read()


def test_labels_and_codes_stay_as_typed(tmp_path):
    frame = read(tmp_path, "x,code,y\n1,007,None\n2,010,yes\n3,123,007\n4,007,NA\n")
    assert frame["y"].tolist() == ["None", "yes", "007", "NA"] and frame["code"][1] == "007"


def test_numbers_keep_every_digit(tmp_path):
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)
    assert (read(tmp_path, "x,y\n" + "".join(f"{value!r},a\n" for value in values.tolist()))["x"] == values).all()


def test_decorated_numbers(tmp_path):
    frame = read(tmp_path, 'price,share,y\n"$1,200.50",5%,a\n$3,−1.5%,b\n')
    assert frame[["price", "share"]].to_numpy().tolist() == [[1200.5, 5], [3, -1.5]]


def test_options_settle_what_is_ambiguous(tmp_path):
    assert read(tmp_path, "x;y\n1,250;a\n2,500;b\n", decimal=",")["x"].tolist() == [1.25, 2.5]
    assert read(tmp_path, "x,y\n1,a\n2,b\n3+,b\n", text=["x"])["x"].tolist() == ["1", "2", "3+"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nx,y\n1,a\n\n2,b\ntwo,b\n3,a\n", "line 6 .* x is 'two'"),
        ("x;y\n1,250;a\n2,500;b\n", "decimals or thousands"),
        ("x,y\n1,a\n2,b,7\n3,a\n", "Line 3 .* 3 cells"),
        ("x,y\n1,Yes\n2,yes\n", "both 'Yes' and 'yes'"),
        ("x,x,y\n1,2,a\n", "several columns named 'x'"),
        ("x,y\n", "no rows"),
        ("", "empty"),
        ("\0\1\2\0\0", "not text"),
    ],
)
def test_messages_name_the_cause(text, message, tmp_path):
    with pytest.raises(dm.InputError, match=message):
        read(tmp_path, text)
