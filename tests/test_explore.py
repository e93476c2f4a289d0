import asyncio
import json
import re
import signal
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from tornado import httpclient, websocket
from truth import PENGUINS, blobs, mixed_pipeline, penguins

import demarcate as dm
from demarcate._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
SHOWN = ["bill_length_mm", "flipper_length_mm"]


@pytest.fixture(scope="module")
def served():
    X, y = penguins()
    y = y.where(y == "Adelie", "other")
    cores = {
        "linear": LogisticRegression(),
        "forest": RandomForestClassifier(9, random_state=0),
        "network": MLPClassifier((6,), random_state=0),
    }
    models = {name: mixed_pipeline(core).fit(X, y) for name, core in cores.items()}
    with dm.explore(models, X, y, features=SHOWN, block=False) as page:
        yield page, models, X, y


def test_controls_move_the_true_boundary_and_tabs_are_apart(served, visit):
    page, models, X, _ = served
    tab, other = visit(page.url), visit(page.url)
    tab.slide("body_mass_g", "End")
    tab.choose("island", "Dream")
    tab.slide("Threshold", "ArrowRight")
    tab.press("Copy Python")
    expect(tab.page.get_by_label("Python for this view")).to_have_value(re.compile("threshold=0.51"))
    tab.sees("caption", "island = Dream")
    held = dm.regions(models["linear"], X, features=SHOWN, at={"island": "Dream", "body_mass_g": 6300})
    np.testing.assert_allclose(models["linear"].predict_proba(held.to_input(tab.boundary()))[:, 1], 0.51)
    other.sees("caption", "island = Biscoe")


def test_slider_titles_stay_within_their_cards(served, visit):
    titles = visit(served[0].url).page.locator(".bk-slider-title")
    spare = titles.evaluate_all("all => all.map(t => t.getRootNode().host.clientWidth - t.scrollWidth)")
    assert len(spare) > 1 and min(spare) >= 0


def test_views_models_and_cells(served, visit):
    tab = visit(served[0].url)
    tab.choose("Up", "island")
    tab.sees("caption", "flipper_length_mm = 197")
    tab.choose("Show", "Fitted plane")
    tab.sees("caption", "A plane through")
    tab.choose("Compare with", "forest")
    tab.sees("caption", "The models disagree on")
    tab.choose("Model", "network")
    tab.tick("Show network cells")
    tab.page.wait_for_function("Bokeh.documents[0].get_model_by_name('shapes').data.width.includes(0.5)")


def test_zoom_recomputes_and_exports_match_the_copied_python(served, visit):
    page, models, X, y = served
    tab = visit(page.url)
    tab.choose("Model", "forest")
    tab.page.mouse.move(*tab.pixel(44, 200))
    tab.page.mouse.wheel(0, -400)
    tab.sees("caption", "outside the window")
    files = {}
    for kind in ("PNG", "SVG", "GeoJSON"):
        with tab.page.expect_download() as download:
            tab.press(kind)
        files[kind] = download.value.path().read_bytes()
    assert files["PNG"].startswith(b"\x89PNG") and b"<svg" in files["SVG"]
    tab.press("Copy Python")
    expect(code := tab.page.get_by_label("Python for this view")).to_be_visible()
    exec(code.input_value(), names := {"models": models, "X": X, "y": y})
    assert json.loads(files["GeoJSON"]) == names["result"].to_geojson() and np.ptp(names["result"].bounds[0]) < 25


def test_hover_click_lock_and_probe(served, visit):
    page, models, X, _ = served
    tab, row = visit(page.url), int(X["bill_length_mm"].idxmax())
    place = tab.pixel(*X.loc[row, SHOWN])
    tab.page.mouse.move(*place, steps=3)
    expect(tab.page.locator(".bk-tooltip-content")).to_contain_text(
        re.compile(f"Row {row}: other.*probability of", re.DOTALL)
    )
    tab.page.mouse.click(*place)
    expected = dm.nearest(models["linear"], X.loc[row], data=X, norm=1, scale="std")
    tab.sees("answer", f"{expected.distance[0]:.4g}")
    tab.sees("caption", f"body_mass_g = {X.loc[row, 'body_mass_g']:.0f}")
    assert tab.data("arrows")["x_end"] == pytest.approx(expected.points["bill_length_mm"].tolist())
    tab.page.get_by_role("checkbox", name="bill_length_mm").check()
    tab.sees("answer", "No allowed change turns other into another class within the domain of 344 rows.")
    tab.press("Clear")
    tab.tick("Probe along a path")
    tab.sees("readout", "Class other")
    handles = tab.data("handles")
    tab.drag((handles["x"][2], handles["y"][2]), (handles["x"][0], handles["y"][0]))
    tab.sees("readout", "Class Adelie")


def test_slow_work_neither_freezes_the_page_nor_shows_a_stale_answer(visit):
    gate, X = threading.Event(), np.random.default_rng(0).uniform(0, 1, (40, 3)).round(2)
    X[:2] = [[0], [1]]

    def model(rows):
        if (rows[:, 2] == 1).all():
            gate.wait(60)
        return rows[:, 0] > 0.25 + rows[:, 2] / 2

    with dm.explore(model, X, features=[0, 1], block=False) as page:
        tab = visit(page.url)
        tab.slide("x₃", "End")
        expect(tab.page.locator(".picture")).to_have_css("opacity", "0.35")
        tab.page.get_by_label("Row", exact=True).fill("0")
        tab.page.keyboard.press("Enter")
        tab.sees("answer", "turns False into True")
        caption = "Bokeh.documents[0].get_model_by_name('caption')"
        tab.page.evaluate(f"window.seen = []; {caption}.properties.text.change.connect(() => seen.push(1))")
        gate.set()
        tab.sees("caption", "x₃ = 0.")
        expect(tab.page.locator(".picture")).to_have_css("opacity", "1")
        assert tab.page.evaluate("seen.length") == 1 and tab.boundary()[:, 0] == pytest.approx(0.25, abs=2e-3)


def hostile():
    X, y = blobs(2, columns=3)
    attack = '<img src=x onerror="throw 1">'
    X = pd.DataFrame(X, columns=[f"{attack}$$a$$", "</script>b", f"$$\\c$${attack}"])
    y = np.array([attack, "$$z$$"])[y]
    return LogisticRegression().fit(X, y), X, y


def test_text_stays_text_when_served_and_saved(visit, tmp_path):
    model, X, y = hostile()
    dm.explore(model, X, y, features=[0, 1], save=tmp_path / "a.html")
    with dm.explore({y[0]: model}, X, y, features=[0, 1], block=False) as page:
        for url in (page.url, (tmp_path / "a.html").as_uri()):
            tab = visit(url)
            tab.sees("legend", "<img src=x")
            tab.page.mouse.move(*tab.pixel(*X.iloc[0, :2]), steps=3)
            expect(tab.page.locator(".bk-tooltip-content")).to_contain_text("<img src=x")
            assert tab.page.locator("img, mjx-container").count() == 0


def test_the_saved_file_has_a_working_slider_and_nothing_that_needs_python(visit, tmp_path, capsys):
    assert main(["explore", str(PENGUINS), "-t", "species", "-f", *SHOWN, "-o", str(tmp_path / "a.html")]) == 0
    assert "contains the rows" in capsys.readouterr().out
    tab = visit((tmp_path / "a.html").as_uri())
    before, caption = tab.boundary(), tab.text("caption")
    tab.page.get_by_role("slider").press("End")
    expect(tab.page.locator(".caption")).not_to_have_text(caption)
    assert not np.array_equal(before, tab.boundary()) and tab.page.locator("select, .bk-btn").count() == 0
    far = tab.pixel(55, 200)
    tab.page.mouse.move(*tab.pixel(44, 200))
    tab.page.mouse.wheel(0, -400)
    tab.page.wait_for_timeout(300)
    assert tab.pixel(55, 200)[0] > far[0]


def test_the_token_and_the_origin_are_checked(served):
    base = served[0].url.partition("?")[0]
    assert base.startswith("http://127.0.0.1:")
    for path in ("", "?token=wrong", "metadata", "autoload.js?bokeh-autoload-element=1"):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(base + path)
    with urllib.request.urlopen(served[0].url) as response:
        session = re.search(r'"token":"([^"]+)"', response.read().decode())[1]

    def first_message(origin, token):
        async def talk():
            request = httpclient.HTTPRequest(base.replace("http", "ws") + "ws", headers={"Origin": origin})
            connection = await websocket.websocket_connect(request, subprotocols=["bokeh", token])
            message = await connection.read_message()
            connection.close()
            return message

        with (
            ThreadPoolExecutor() as pool,
            suppress(httpclient.HTTPClientError),
        ):  # Playwright may hold this thread's loop
            return pool.submit(asyncio.run, talk()).result()
        return None

    assert "ACK" in first_message(base.rstrip("/"), session)
    assert first_message("http://127.0.0.1:1", session) is None
    assert first_message(base.rstrip("/"), session.partition(".")[0] + ".forged") is None


@pytest.mark.parametrize("command", [["learn"], ["explore", str(PENGUINS), "-t", "species"]])
def test_a_command_serves_until_ctrl_c(command, visit):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    start = (
        "import signal, sys; signal.signal(2, signal.default_int_handler); "
        "from demarcate._cli import main; sys.exit(main())"
    )
    with subprocess.Popen([sys.executable, "-c", start, *command, "--no-browser"], **options) as process:
        try:
            visit(next(line for line in process.stdout if line.startswith("Serving")).split()[1])
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 0 and "Stopped." in output and "Traceback" not in errors


def test_a_running_job_ends_before_python_does():
    code = (
        "import time; from bokeh.document import Document; from demarcate._explore.latest import Latest; "
        "Latest(Document(), print, print).submit(lambda: time.sleep(1.5) or print('ended'), print)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "ended\n", "")


def test_inline_in_a_real_kernel(visit, tmp_path):
    from jupyter_client.manager import run_kernel

    code = "import demarcate as dm\ndm.explore(dm.Hyperplane([1, 1], -1), [[0, 0], [1, 2], [2, 0]])"
    with run_kernel() as kernel:
        messages = []
        kernel.execute_interactive(code, output_hook=messages.append, timeout=120)
        (shown,) = [each["content"]["data"]["text/html"] for each in messages if each["msg_type"] == "execute_result"]
        assert shown.startswith("<iframe")
        tab = visit(re.search('src="([^"]+)"', shown)[1])
        assert tab.boundary().sum(axis=1) == pytest.approx(1)
        assert kernel.execute_interactive("1 + 1", timeout=30)["content"]["status"] == "ok"


def test_without_bokeh_the_install_line_is_given(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "bokeh", None)
    assert main(["learn"]) == 1 and 'pip install ".[explore]"' in capsys.readouterr().err
