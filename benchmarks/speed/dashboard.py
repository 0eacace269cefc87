"""What the dashboard costs a browser and the server.

python -m benchmarks.speed.dashboard
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import psutil
from playwright.sync_api import Browser, Page, expect

from benchmarks.speed.workload import CpuMeter, Size, print_heading, print_row
from dmo_client import Client, Tracker, connect
from tests.browser import chromium, tracker_page
from tests.servers import Server

# `generations` is the number in each environment.
SIZES = {
    Size(20, 2, 2, 5): 100,
    Size(100, 20, 2, 5): 100,
    Size(500, 100, 10, 5): 20,
    Size(2_000, 1_000, 3, 2): 4,
}
"""With the number of environments that each has behind it when the page opens."""
TRACKERS, REDRAWS = 1_000, 3
# Longer than the gateway's longest rest, so that each measurement holds a read.
SECONDS = 32
PATIENCE_MS = 300_000
_HIDE = "Object.defineProperty(document, 'hidden', { value: true, configurable: true })"
_SHOW_UNTIL_REDRAWN = """() => new Promise((resolve) => {
  const observer = new MutationObserver(() => requestAnimationFrame(() => setTimeout(resolve)));
  observer.observe(document.querySelector("#front, #trackers"), { subtree: true, childList: true });
  delete document.hidden;
  document.dispatchEvent(new Event("visibilitychange"));
})"""

expect.set_options(timeout=PATIENCE_MS)


def environment(tracker: Tracker, size: Size) -> None:
    batch = tracker.change()
    for _ in range(size.generations):
        batch = tracker.tell(batch, size.evaluate(batch.x))


def thread_milliseconds(page: Page) -> Callable[[], float]:
    """A CPU clock of the page's main thread: scripts, styles and layout."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clock() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1e3 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    return clock


def drawing(page: Page, url: str, change: Callable[[], object]) -> tuple[float, float]:
    """The browser's CPU ms to open a page, and to show a change."""
    clock = thread_milliseconds(page)
    page.goto(url)
    expect(page.locator("#link")).to_contain_text("Live")
    opening, redraws = clock(), []
    for _ in range(REDRAWS):
        # Hidden, so that the page sees the change all at once and draws it once.
        page.evaluate(_HIDE)
        page.wait_for_timeout(3_000)
        change()
        page.wait_for_timeout(1_000)
        before = clock()
        page.evaluate(_SHOW_UNTIL_REDRAWN)
        redraws.append(clock() - before)
    return opening, median(redraws)


def server_milliseconds(page: Page, url: str, server: Server, change: Callable[[], object]) -> float:
    """The CPU ms per second that the open page adds, counted only while the tracker rests."""
    processes = [psutil.Process(server.process.pid), *server.children()]

    def between_changes() -> float:
        meter = CpuMeter(processes)
        for _ in range(SECONDS):
            change()
            with meter:
                time.sleep(1)
        return 1e3 * meter.seconds / SECONDS

    page.goto("about:blank")
    closed = between_changes()
    page.goto(url)
    expect(page.locator("#link")).to_contain_text("Live")
    return between_changes() - closed


def report(browser: Browser, server: Server, client: Client) -> None:
    print_heading("page", "browser: open, ms", "browser: redraw, ms", "server: CPU ms per second")

    def measure(title: object, url: str, tracker: Tracker, size: Size) -> None:
        with browser.new_page(viewport={"width": 1920, "height": 1080}) as page:
            page.set_default_timeout(PATIENCE_MS)
            work = partial(environment, tracker, size)
            print_row(title, *drawing(page, url, work), server_milliseconds(page, url, server, work))

    for size, environments in SIZES.items():
        tracker = client.open("measured", size.problem, **size.settings("nsga2"))
        for _ in range(environments):
            environment(tracker, size)
        measure(size, tracker_page(server.url, tracker.name), tracker, size)
        client.delete(tracker.name)
    size = Size(generations=5)
    tracker = client.open("measured", size.problem, **size.settings("nsga2"))
    measure("list of 1", server.url, tracker, size)
    for number in range(1, TRACKERS):
        client.open(f"other-{number}", size.problem)
    measure(f"list of {TRACKERS:,}", server.url, tracker, size)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--actors", "1", "--log-level", "warning") as server,
        connect(server.address) as client,
        chromium() as browser,
    ):
        report(browser, server, client)
