"""The arguments that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from demarcate._cli.piped import as_file
from demarcate._errors import InputError, require_choice

Table = Annotated[
    Path,
    Argument(
        help="A CSV, Parquet, Excel, JSON Lines, ARFF or libsvm file, or - for standard input.",
        show_default=False,
        allow_dash=True,
        callback=as_file,
    ),
]
Target = Annotated[str, Option("--target", "-t", metavar="COLUMN", help="The column that holds the classes.")]
Features = Annotated[
    list[str] | None,
    Option("--features", "-f", metavar="COLUMN...", help="Columns to show; by default the most faithful view."),
]
Columns = Annotated[list[str] | None, Option(metavar="COLUMN...", help="Columns to fit the model on; by default all.")]
Model = Annotated[
    str,
    Option(
        "--model",
        "-m",
        metavar="NAME|FILE",
        help="A model file, or logistic, perceptron, svm, knn, tree, forest, boosting or mlp.",
    ),
]
At = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE...", help="Where to hold other columns; by default medians and modes."),
]
Bounds = Annotated[list[float] | None, Option(metavar="LOW HIGH...", help="The range to show for each feature.")]
Text = Annotated[list[str] | None, Option(metavar="COLUMN...", help="Columns to read as categories, exactly as typed.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, . or , where the file leaves it open.")]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether the first row names the columns; by default the file shows it."),
]
Trust = Annotated[bool, Option("--trust", help="Load a model file that can run code, such as a pickle.")]
PlaneKind = Annotated[str | None, Option("--plane", metavar="KIND", help="Show a plane, pca or fit, or a folded map.")]
Domain = Annotated[
    str | None, Option(metavar="table|free", help="Keep to values that the table shows possible (default), or not.")
]
Rule = Annotated[
    list[str] | None, Option(metavar="TEXT", help='A comparison to keep, such as "debt <= income / 2". Repeatable.')
]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Threads: -1 is all cores, -2 all but one.")]
Json = Annotated[bool, Option("--json", help="Report as JSON.")]
Picture = Annotated[Path, Option("--output", "-o", metavar="FILE", help="A PNG, SVG or PDF file to write.")]

_TAKE_SEVERAL = {"--features", "-f", "--columns", "--at", "--bounds", "--text", "--levels"}
_TAKE_SEVERAL |= {"--scale", "--fixed", "--increase", "--decrease", "--whole", "--limits"}
_TAKE_SEVERAL |= {"--movable", "--step", "--one-hot", "--colors", "--classes", "--log"}
_TAKE_SEVERAL |= {"--flips", "--monotone", "--protected", "--by"}


def by_name(settings: list[str] | None, option: str, name: str = "COLUMN") -> dict[str, str] | None:
    """The values of an option that takes NAME=VALUE, or None if it was not given."""
    if wrong := [setting for setting in settings or () if "=" not in setting]:
        raise InputError(f"{option} takes {name}=…, not {wrong[0]!r}.")
    return dict(setting.rpartition("=")[::2] for setting in settings) if settings else None


def read_domain(typed: str | None) -> Literal["free"] | None:
    """The value of --domain, as the library takes it."""
    if typed is not None:
        require_choice("--domain", typed, ("table", "free"))
    return "free" if typed == "free" else None


def spread(arguments: Sequence[str]) -> list[str]:
    """Repeat an option before each of its values, since Typer takes them one at a time.

    >>> spread(["--bounds", "-1", "2", "-o", "a.png"])
    ['--bounds', '-1', '--bounds', '2', '-o', 'a.png']
    """
    result: list[str] = []
    option = None
    for argument in arguments:
        if argument.startswith("-") and not argument.lstrip("-.")[:1].isdigit():
            option = argument if argument in _TAKE_SEVERAL else None
        elif option and result[-1] != option:
            result.append(option)
        result.append(argument)
    return result
