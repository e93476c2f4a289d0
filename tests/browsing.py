"""Drive pages in headless Chromium. Tests that need it are skipped without one, except in CI."""

import os
import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch(playwright):
    path = (
        os.environ.get("CHROMIUM")
        or shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if path is None:
        message = "no Chromium on PATH or in CHROMIUM, so the pages were not tested"
        (pytest.fail if os.environ.get("DEMARCATE_REQUIRE_BROWSER") else pytest.skip)(message)
    return playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        running = launch(playwright)
        yield running
        running.close()


@pytest.fixture
def visit(browser):
    """Open tabs. Afterwards none may have asked for anything outside, or raised an error."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 900}), []
    context.set_default_timeout(60_000)

    def guard(route):
        if urlsplit(route.request.url).hostname in (None, "127.0.0.1"):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    context.route("**/*", guard)

    def open_tab(url):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(url)
        return Tab(page)

    yield open_tab
    context.close()
    assert not faults


class Tab:
    def __init__(self, page):
        self.page = page
        self.sees("caption", ".")

    def sees(self, name, words):
        expect(self.page.locator(f".{name}")).to_contain_text(words)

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
        script = """([x, y]) => {
            const view = [...Bokeh.index.all_views()].find((v) => v.model.css_classes?.includes("picture"));
            view.el.scrollIntoView({block: "nearest"});
            const box = view.canvas_view.el.getBoundingClientRect();
            return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)];
        }"""
        return self.page.evaluate(script, [float(x), float(y)])

    def click(self, x, y):
        self.page.mouse.click(*self.pixel(x, y))
        self.page.wait_for_timeout(400)  # else two clicks make a double click

    def drag(self, start, end):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=12)
        self.page.mouse.up()

    def choose(self, title, option):
        self.page.get_by_role("combobox", name=title, exact=True).select_option(label=option)

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def tick(self, label):
        self.page.locator(".bk-Checkbox", has_text=label).get_by_role("checkbox").click()

    def slide(self, title, key):
        self.page.locator(".slider", has_text=title).get_by_role("slider").press(key)
