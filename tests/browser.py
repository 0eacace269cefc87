"""The system's Chromium, headless."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")


@contextmanager
def chromium():
    """While it is open, this thread cannot run an event loop."""
    with sync_playwright() as driver, driver.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser


def tracker_page(url, name):
    return f"{url}/tracker?{urlencode({'name': name})}"
