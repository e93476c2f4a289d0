"""The `demarcate` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import demarcate
from demarcate._cli import boundaries, distances, learning, pages, review
from demarcate._cli.options import spread
from demarcate._cli.output import one_line
from demarcate._errors import InputError

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (
    boundaries.demo,
    boundaries.plot,
    boundaries.regions,
    distances.nearest,
    review.check,
    review.report,
    learning.separable,
    learning.perceptron,
    pages.explore,
    pages.learn,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Exact decision boundaries for any classifier."""
    if context.invoked_subcommand is None:
        print(f"demarcate {demarcate.__version__}" if version else context.get_help())


def run() -> None:
    """The program. Its objects need no collecting: with the libraries loaded, that costs a tenth of its time."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A failure is one line on standard error and a status that is not zero."""
    os.environ["MPLBACKEND"] = "agg"  # pictures go to files, so no window is wanted
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return app(spread(sys.argv[1:] if arguments is None else arguments), "demarcate", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return _fail("Interrupted.", 130)
    except (InputError, OSError) as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("Out of memory. Try fewer rows or columns, or a smaller model.", 1)
    except Exception as error:
        if hasattr(error, "format_message"):  # a usage error, whose class Typer does not export
            return _fail(f"{error.format_message()} See demarcate --help.", 2)
        raise


def _fail(message: str, status: int) -> int:
    print(f"demarcate: {one_line(message)}", file=sys.stderr)
    return status
