"""Drive pages in headless Chromium. Tests that need a browser are skipped without one, except in CI."""

import asyncio
import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000
"""In milliseconds. Only a failing test waits this long."""
expect.set_options(timeout=PATIENCE)
LAPTOP = {"viewport": {"width": 1366, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_EXPECTED_ERRORS = re.compile("websocket|connect to Bokeh server|not connected|status of 403", re.IGNORECASE)
"""A test may stop its server before its pages are closed, and an address without a token is refused at first."""
_PICTURE = """[...Bokeh.index.all_views()].find(
    (view) => view.model.css_classes?.includes("picture") && view.el.checkVisibility())"""


def installed(variable, *names):
    """The path of a browser, from an environment variable or by the names of its program."""
    path = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if path is None:
        message = f"no {names[0]} on PATH or in {variable}, so the pages were not tested in it"
        (pytest.fail if os.environ.get("DEMARCATE_REQUIRE_BROWSER") else pytest.skip)(message)
    return path


def launch(playwright):
    path = installed("CHROMIUM", "chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=path, args=_QUIET, timeout=PATIENCE)


@pytest.fixture(scope="session")
def chromium():
    """One browser for the process, and the event loop that Playwright drives it with."""
    with sync_playwright() as playwright:
        running, loop = launch(playwright), asyncio.get_running_loop()
        yield running, loop
        asyncio._set_running_loop(loop)
        running.close()


@pytest.fixture(scope="module")
def browser(chromium):
    """Playwright leaves its loop marked as running, which would stop other modules' tests from running their own."""
    running, loop = chromium
    asyncio._set_running_loop(loop)
    yield running
    asyncio._set_running_loop(None)


@pytest.fixture
def open_page(browser):
    """Open an address or a file. Afterwards no page may have asked for anything outside, or reported an error."""
    contexts, faults = {}, []

    def guard(route):
        faults.append(route.request.url)
        route.abort()

    def logged(message):
        if message.type == "error" and not _EXPECTED_ERRORS.search(message.text):
            faults.append(message.text)

    def opened(place, phone=False):
        if phone not in contexts:
            contexts[phone] = context = browser.new_context(**(PHONE if phone else LAPTOP))
            context.set_default_timeout(PATIENCE)
            context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), guard)
        page = contexts[phone].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", logged)
        page.goto(place.as_uri() if isinstance(place, Path) else place)
        return page

    yield opened
    for context in contexts.values():
        context.close()
    assert not faults, faults


@pytest.fixture
def visit(open_page):
    """Open a Bokeh page, and wait for its first picture."""
    return lambda place, phone=False: Tab(open_page(place, phone), phone)


def faults(page):
    """The controls that have no accessible name, and whatever reaches past the side of the screen."""
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    unnamed = [
        f"a {node['role']['value']} has no name"
        for node in nodes
        if any(each["name"] == "focusable" for each in node.get("properties", [])) or node["role"]["value"] == "image"
        if not node["ignored"] and not node["name"]["value"].strip()
    ]
    script = """(elements, width) => elements
        .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > width + 1)
        .map((each) => `${each.localName}.${each.className} is too wide`)"""
    shown = page.locator("body, body :not(.bk-GlyphRenderer)")  # those are empty boxes, which the picture clips
    return unnamed + shown.evaluate_all(script, page.viewport_size["width"])


class Tab:
    """Places are in the units of the picture's axes. On a phone, a finger does what the mouse would."""

    def __init__(self, page, phone=False):
        self.page, self.phone = page, phone
        self._wait_for_picture()

    def _wait_for_picture(self):
        self.sees("caption", ".")
        self.until("Bokeh.documents[0].is_idle")

    def reload(self):
        self.page.reload()
        self._wait_for_picture()

    def sees(self, name, words):
        expect(self.page.locator(f".{name}")).to_contain_text(words)

    def until(self, script, argument=None):
        self.page.wait_for_function(script, arg=argument)

    def faults(self):
        return faults(self.page)

    def text(self, name):
        return self.page.locator(f".{name} .bk-clearfix").inner_text()

    def data(self, source):
        script = """name => JSON.parse(JSON.stringify(Bokeh.documents[0].get_model_by_name(name).data,
            (key, value) => ArrayBuffer.isView(value) ? Array.from(value) : value))"""
        return self.page.evaluate(script, source)

    def boundary(self):
        shapes = self.data("shapes")
        first = next(n for n, own in enumerate(shapes["us"]) if own)
        points = np.array([shapes["us"][first], shapes["vs"][first]], dtype=float).T
        return points[~np.isnan(points[:, 0])]

    def pixel(self, x, y):
        """Where a place is on the screen, once the picture has been laid out and painted."""
        script = f"""async ([x, y]) => {{
            const view = {_PICTURE};
            await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
            view.repaint();  // `view.ready` may never resolve once a paint has been late
            if (view.el.getBoundingClientRect().top < 0) view.el.scrollIntoView({{block: "nearest"}});
            const box = view.canvas_view.el.getBoundingClientRect();
            return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)];
        }}"""
        return self.page.evaluate(script, [float(x), float(y)])

    def ticks(self, side):
        """The place and the label of each tick that is drawn on the axis "x" or "y"."""
        script = f"""(side) => {{
            const axis = {_PICTURE}.axis_views.find((each) => "xy"[each.dimension] == side);
            const places = axis.tick_coords.major[axis.dimension];
            return axis.compute_labels(places).items.map((label, n) => [places[n], label.text]);
        }}"""
        return [*map(tuple, self.page.evaluate(script, side))]

    def window(self):
        """The (low, high) of each axis."""
        script = f"(({{x_range, y_range}}) => [x_range, y_range].map((r) => [r.start, r.end]))({_PICTURE}.model)"
        return self.page.evaluate(script)

    def scroll(self, x, y, pixels=-400):
        self.hover(x, y)
        self.page.mouse.wheel(0, pixels)

    def hover(self, x, y):
        self.page.mouse.move(*self.pixel(x, y), steps=3)

    def click(self, x, y):
        """A single click: Bokeh would take one within 300 ms of the last, by the page's clock, for a double click."""
        self.until("performance.now() - (window.lastClick ?? -Infinity) > 350")
        (self.page.touchscreen.tap if self.phone else self.page.mouse.click)(*self.pixel(x, y))
        self.page.evaluate("window.lastClick = performance.now()")

    def drag(self, start, end):
        self.drag_pixels(self.pixel(*start), self.pixel(*end))

    def drag_pixels(self, start, end):
        path = np.linspace(start, end, 13).tolist()
        if self.phone:
            screen = self.page.context.new_cdp_session(self.page)
            for step, (x, y) in enumerate(path):
                touch = {"type": "touchMove" if step else "touchStart", "touchPoints": [{"x": x, "y": y}]}
                screen.send("Input.dispatchTouchEvent", touch)
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        else:
            self.page.mouse.move(*path[0])
            self.page.mouse.down()
            self.page.mouse.move(*path[-1], steps=12)
            self.page.mouse.up()

    def choose(self, title, option):
        self.page.get_by_role("combobox", name=title, exact=True).select_option(label=option)

    def press(self, label):
        self._touch(self.page.get_by_role("button", name=label, exact=True))

    def tick(self, label):
        self._touch(self.page.get_by_role("checkbox", name=label))

    def slide(self, title, key):
        self.page.get_by_role("slider", name=title).press(key)

    def fill(self, title, words):
        field = self.page.get_by_label(title, exact=True)
        field.fill(words)
        field.press("Enter")

    def upload(self, name, content):
        self.page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})

    def download(self, label):
        """The path of the file that a button gives."""
        with self.page.expect_download() as started:
            self.press(label)
        return Path(started.value.path())

    def _touch(self, control):
        (control.tap if self.phone else control.click)()
