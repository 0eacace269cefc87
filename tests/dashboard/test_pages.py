"""The pages in a real browser."""

import re
import signal
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from dmo_client import Choice, Inequality, Integer, Maximize, Minimize, Problem, Real, connect
from dmo_service.host import snapshot
from dmo_service.host.local import LocalTransport
from dmo_service.store.database import sqlite_url
from dmo_service.store.store import Store
from tests.browser import CHROMIUM, chromium, tracker_page
from tests.dashboard.support import SMALL, followed, problem, step
from tests.gateway.support import TOKEN, Gateway, wait_until
from tests.servers import Server
from tests.store.support import sql

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """In every test, no script may fail, and no page may ask or try to ask another origin for anything."""
    faults = []

    def check_origin(request):
        if not request.is_navigation_request() and origin(request.url) != origin(opened.url):
            faults.append(request.url)

    def check_policy(message):
        if "Content Security Policy" in message.text and "inline style" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport={"width": 1440, "height": 1400}, timezone_id="Asia/Tokyo") as context:
        context.set_default_timeout(60_000)
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("request", check_origin)
        opened.on("console", check_policy)
        yield opened
    assert not faults


def origin(url):
    return urlsplit(url).netloc.rpartition("@")[2]


def show(page, url, name):
    page.goto(tracker_page(url, name))
    expect(page.locator("#link")).to_contain_text("Live")


def tile(page, title):
    return page.locator("#health .card", has=page.get_by_text(title, exact=True)).locator(".value")


def traces(page, card, name=None):
    drawn = page.locator(f"{card} .chart").first.evaluate("chart => chart.data")
    return [trace for trace in drawn if name in (None, trace.get("name"))]


def points(trace):
    return sorted(map(list, zip(trace["x"], trace["y"], strict=True)))


def shown_values(page):
    return [float(text) for text in page.locator("#values .value").all_inner_texts()]


def test_a_tracker_is_shown_as_the_client_sees_it_and_followed(page, gateway, client):
    tracker = followed(client, "plant", 12)
    page.goto(gateway.url)
    page.get_by_role("link", name="plant").click()
    expect(tile(page, "State")).to_have_text("Tracking")
    expect(page.locator("#link")).to_contain_text("Live")
    assert points(*traces(page, "#front", "Now")) == sorted(tracker.front().objectives.tolist())
    earlier = traces(page, "#front", "Earlier")
    assert list(map(points, earlier)) == [sorted(past.objectives.tolist()) for past in tracker.history(3)]
    opacities = [float(re.search(r"([\d.]+)\)", trace["marker"]["color"])[1]) for trace in earlier]
    assert opacities == sorted(set(opacities))
    assert len(traces(page, "#front", "Predicted")[0]["x"]) == 20
    assert (
        traces(page, "#prediction", "On the front")[0]["upperfence"]
        == (tracker.front().x.max(0) / 10).tolist()
    )
    assert shown_values(page) == pytest.approx(tracker.recommend().x, rel=1e-4)
    assert traces(page, "#context")[0]["y"] == [3 + change / 4 for change in range(12)]

    batch = tracker.change({"demand": 9}, bounds={"x0": (1, 2)})
    expect(page.locator("#recommendation .badge")).to_have_text("Predicted")
    expect(page.locator("#values .narrowed .note")).to_have_text(["1", "2"])
    assert not traces(page, "#front", "Now")
    assert traces(page, "#prediction", "Predicted")[0]["upperfence"] == (batch.x.max(0) / 10).tolist()


def test_weights_and_limits_choose_the_point_and_change_nothing(page, gateway, client):
    tracker = followed(client, "plant", 3)
    revision = tracker.status().revision
    show(page, gateway.url, "plant")
    wanted = tracker.recommend(weights={"f0": 1}).x
    assert shown_values(page) != pytest.approx(wanted, rel=1e-4)
    page.get_by_label("weight of f0").fill("1")
    wait_until(lambda: shown_values(page) == pytest.approx(wanted, rel=1e-4))
    page.get_by_label("limit of f1").fill("-1e9")
    expect(page.locator("#recommendation .badge")).to_have_text("No feasible point")
    page.get_by_label("weight of f0").fill("-1")
    expect(page.locator("#recommendation .badge")).to_have_text("None")
    page.reload()
    expect(page.get_by_label("limit of f1")).to_have_value("-1e9")
    assert tracker.status().revision == revision


@pytest.mark.parametrize(
    ("objectives", "panels", "mode"), [(1, 1, "markers"), (3, 3, "markers"), (6, 1, "lines")]
)
def test_the_chart_suits_the_objectives_and_a_narrow_window(page, gateway, client, objectives, panels, mode):
    tracker = followed(client, "plant", 3, objectives, variables=20)
    page.set_viewport_size({"width": 360, "height": 700})
    show(page, gateway.url, "plant")
    page.locator("#front").scroll_into_view_if_needed()
    expect(page.locator("#front .cartesianlayer .subplot")).to_have_count(panels)
    now = traces(page, "#front", "Now")[0]
    assert now["mode"] == mode
    assert len(now["x"]) == len(tracker.front().x) * (objectives + 1 if mode == "lines" else 1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_names_stay_text_and_times_are_local(page, gateway, client):
    name, goal = "<img src=x onerror=alert(1)> &amp; #?", '<a href="x">%{y}$a$</a>'
    variables = [Real("<b>a</b>", 0, 9), Integer("<br>", 0, 9), Choice("<u>c</u>", ["<i>oil</i>", "&lt;"])]
    mixed = Problem(variables, [Minimize(goal), Maximize("<s>g</s>")], [Inequality("limit")], ["<em>d</em>"])
    tracker = client.open(name, mixed, **SMALL)
    for hour in range(5):
        step(tracker, 3 + hour, time=1_800_000_000 + 3600 * hour)  # from 17:00 in Tokyo
    page.goto(gateway.url)
    page.get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#front .xtitle")).to_have_text(f"{goal} (lower is better)")
    expect(page.locator("#front .ytitle")).to_have_text("<s>g</s> (higher is better)")
    expect(page.locator("#prediction .xtick")).to_have_text(["<b>a</b>", "<br>"])
    expect(page.locator("#variables figure").last.locator(".ytick")).to_have_text(["<i>oil</i>", "&lt;"])
    expect(page.locator("#context .xtick").first).to_contain_text("17:00")
    page.locator("#front .scatterlayer .point").last.hover(force=True)
    expect(page.locator("#front .hovertext")).to_contain_text(re.compile(re.escape(goal) + r": -?\d"))
    assert not page.locator("main :is(a, img, b, i, u, s, em, br)").count()


def test_a_tracker_with_no_front_says_why(page, gateway, client):
    tracker = client.open("plant", problem(), **SMALL)
    show(page, gateway.url, "plant")
    expect(tile(page, "State")).to_have_text("Not started")
    step(tracker, 3, violation=1)
    expect(page.locator("#front .note")).to_contain_text("none of the 60 points")
    expect(page.locator("#recommendation .badge")).to_have_text("No feasible point")
    expect(page.locator("#values .value")).to_have_text(["\N{EN DASH}"] * 3)
    step(tracker, 3, violation=float("nan"))
    expect(tile(page, "State")).to_have_text("Failing")
    expect(tile(page, "Failed")).to_have_text("100%")
    expect(page.locator("#objectives figure").first.locator(".shapelayer path")).to_have_count(1)


def serve_from(gateway, folder):
    last, gateway.host = gateway.host, LocalTransport(Store(sqlite_url(folder)))
    return last


def test_after_an_upgrade_the_page_says_that_the_predictions_results_are_gone(
    page, gateway, client, tmp_path, monkeypatch
):
    serve_from(gateway, tmp_path).close()
    tracker = followed(client, "plant", 3)
    serve_from(gateway, tmp_path).close()
    monkeypatch.setattr(snapshot, "ENGINE", "another")
    show(page, gateway.url, "plant")
    note = page.locator("#front .note")
    expect(note).to_contain_text("no results on record for the prediction")
    tracker.run(lambda x: (x[:, :2], -x[:, 2]), 40)  # the batch in hand, and then the prediction again
    expect(note).to_have_text(re.compile(r"^\d+ points?$"))
    assert len(traces(page, "#front", "Predicted")[0]["x"]) == 20


def test_what_a_restore_has_undone_leaves_an_open_page(page, gateway, client, tmp_path):
    serve_from(gateway, tmp_path).close()
    tracker = followed(client, "plant", 2)
    (backup := tmp_path / "backup").mkdir()
    sql(sqlite_url(tmp_path), "VACUUM INTO :file", file=str(backup / "dmo.sqlite3"))
    for demand in (7, 8):
        step(tracker, demand)
    show(page, gateway.url, "plant")
    with closing(serve_from(gateway, backup)):
        expect(page.locator("#context figcaption .number")).to_have_text("3.25")
    assert traces(page, "#context")[0]["y"] == [3, 3.25]


def test_a_deleted_tracker_is_not_mixed_with_its_successor(page, gateway, client):
    followed(client, "plant", 4)
    show(page, gateway.url, "plant")
    client.delete("plant")
    expect(page.get_by_role("alert")).to_contain_text("This tracker has been deleted")
    followed(client, "plant", 2, objectives=3)
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#objectives figure")).to_have_count(3)
    assert traces(page, "#context")[0]["y"] == [3, 3.25]


def test_the_list_goes_from_none_to_a_thousand_with_trouble_first(page, gateway, client):
    page.goto(gateway.url)
    expect(page.locator("#nothing")).to_contain_text("No trackers yet")
    for number in range(1000):
        client.open(f"plant-{number}", problem(), **SMALL)
    step(client.get("plant-777"), 3, violation=float("nan"))
    expect(page.locator("#states button:visible")).to_have_text(["All 1,000", "Failing 1", "Not started 999"])
    names = page.locator("#trackers tbody a")
    expect(names).to_have_text([f"plant-{number}" for number in (777, *range(49))])
    page.get_by_label("Find a tracker").fill("-99")
    expect(names).to_have_text([f"plant-{number}" for number in (99, *range(990, 1000))])


def test_the_token_is_the_password(page):
    with Gateway(token=TOKEN) as gateway, connect(gateway.address, token=TOKEN) as client:
        followed(client, "plant", 2)
        show(page, gateway.url.replace("//", f"//anyone:{TOKEN}@"), "plant")
        expect(tile(page, "State")).to_have_text("Tracking")
        page.close()


def test_a_page_says_when_the_server_has_gone_and_carries_on_when_it_is_back(page, tmp_path):
    with Server(tmp_path, "--actors", "1") as server, connect(server.address) as client:
        tracker = followed(client, "plant", 3)
        show(page, server.url, "plant")
        server.command += ["--http-port", str(urlsplit(server.url).port)]
        server.stop(signal.SIGTERM)
        expect(page.get_by_role("alert")).to_contain_text("No answer from the server. What you see is from")
        expect(page.locator("#link")).to_have_text("Not live")
        server.start()
        step(tracker, 8)
        expect(page.locator("#context figcaption .number")).to_have_text("8")
        expect(page.get_by_role("alert")).to_be_hidden()
        assert traces(page, "#context")[0]["y"] == [3, 3.25, 3.5, 8]
