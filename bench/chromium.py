"""Headless Chromium under Selenium, for the dashboard's benchmark and its tests."""

import importlib
import importlib.util
import os
import shutil
from pathlib import Path
from typing import Any

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,900",
)


def lacking() -> str:
    """What must be installed first; "" if nothing."""
    names = [name for name in ("chromium", "chromedriver") if not shutil.which(name)]
    return ", ".join(names + ([] if importlib.util.find_spec("selenium") else ["selenium"]))


def start(profile: Path) -> Any:
    """A driver that can reach nothing but loopback, and keeps the console's messages."""
    webdriver = importlib.import_module("selenium.webdriver")
    service = importlib.import_module("selenium.webdriver.chrome.service")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in (*FLAGS, f"--user-data-dir={profile}", *as_root):
        options.add_argument(flag)
    return webdriver.Chrome(options=options, service=service.Service(shutil.which("chromedriver")))
