"""Serve the playground so that a saved address opens in a later run.

Such an address holds settings and no token. It is refused, with a page that tries again with the token that this run's
printed address has left in the browser. A cookie would not do, since browsers send those to every port.
"""

from demarcate._explore import widgets
from demarcate._explore.learn.playground import Playground
from demarcate._explore.server import Page

USUAL_PORT = 8642


def serve(port: int | None) -> Page:
    try:
        return Page(Playground, USUAL_PORT if port is None else port, widgets.asset("refusal.html"))
    except OSError:
        if port is not None:
            raise
    print(f"Port {USUAL_PORT} is in use, so addresses saved from other runs will not lead to this one.")
    return serve(0)
