"""The commands `explore` and `learn`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from demarcate._cli import options as o
from demarcate._cli.output import Report
from demarcate._cli.piped import lasting_name
from demarcate._cli.preparing import is_built_in, prepare
from demarcate._cli.source import Source
from demarcate._errors import require_library
from demarcate._explore.explorer.recipe import Recipe
from demarcate._files.writing import check_destination, replacing

Port = Annotated[
    int, Option(min=0, max=65535, metavar="N", help="The port; by default a free one.", show_default=False)
]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]


def explore(
    table: o.Table,
    target: o.Target,
    model: Annotated[
        list[str] | None, Option("--model", "-m", metavar="NAME|FILE", help="As for plot; repeat it to compare.")
    ] = None,
    features: o.Features = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write an offline HTML file instead.")
    ] = None,
    domain: o.Domain = None,
    rule: o.Rule = None,
    columns: o.Columns = None,
    port: Port = 0,
    browser: Browser = True,
    trust: o.Trust = False,
    text: o.Text = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    as_json: o.Json = False,
) -> None:
    """Explore models in the browser."""
    check_destination(output, (".html",), table)
    require_library("bokeh", "explore")
    from demarcate._explore.explorer.exploration import Exploration
    from demarcate._explore.verbs import save_page, serve

    report = Report(as_json)
    source = Source(table, target, text, decimal, header)
    prepared = {name: prepare(source, name, trust, columns, features, report) for name in model or ["logistic"]}
    data, models = next(iter(prepared.values()))[0], {name: fitted for name, (_, fitted) in prepared.items()}
    exploration = Exploration(
        models, data.X, data.y, data.columns(features), domain=o.read_domain(domain), rules=rule or ()
    )
    if output is None:
        report.close()
        # Whole paths let the copied code run from any folder.
        names = [name if is_built_in(name) else str(Path(name).absolute()) for name in models]
        options = {"columns": columns, "features": features, "text": text, "decimal": decimal, "header": header}
        recipe = Recipe.of_table(lasting_name(table), target, names, trust=trust or None, **options)
        serve(exploration, recipe, port).wait(browser)
        return
    with replacing(output) as scratch:
        save_page(exploration, scratch)
    report.wrote(output)
    report.say(
        "The file contains the rows that it shows, so share it only with those who may see them.", contains_rows=True
    )
    report.close()


def learn(
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="The port; by default 8642, or else a free one.")
    ] = None,
    browser: Browser = True,
) -> None:
    """Open a playground with six lessons."""
    from demarcate._explore.verbs import learn_page

    learn_page(port).wait(browser)
