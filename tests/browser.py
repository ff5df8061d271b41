"""Headless Chromium, for tests, benchmarks and the manual's screenshot. It is the one on PATH: none is downloaded."""

import shutil
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium(width=1100, height=800):
    """Gives a browser context with a new, empty profile."""
    with sync_playwright() as playwright, TemporaryDirectory() as profile:
        size = {"width": width, "height": height}
        with playwright.chromium.launch_persistent_context(
            profile, executable_path=CHROMIUM, args=_QUIET, viewport=size
        ) as context:
            context.set_default_timeout(120_000)
            yield context
