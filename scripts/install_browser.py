"""Get a Chromium for the browser tests. If none can be had, say so; with --required, fail too."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_NAMES = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
]
_TIMEOUT_SECONDS = 300


def installed_browser() -> str | None:
    """Return the path of SPACY_PU_BROWSER if that is set, or else of a Chromium on PATH."""
    names = [chosen] if (chosen := os.environ.get("SPACY_PU_BROWSER")) else _NAMES
    return next(filter(None, map(shutil.which, names)), None)


def _has_browser() -> bool:
    if installed_browser():
        return True
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()


def _run(*command: str) -> None:
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        print(f"Gave up waiting for {' '.join(command)}.")


def main() -> None:
    if _has_browser():
        return
    print("Installing Chromium for the browser tests...", flush=True)
    if shutil.which("apt-get") and os.geteuid() == 0:
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        _run("apt-get", "update", "-qq")
        _run("apt-get", "install", "-qqy", "--no-install-recommends", "chromium")
    else:  # into the user's own cache, which needs no privileges
        _run(sys.executable, "-m", "playwright", "install", "--no-shell", "chromium")
    if _has_browser():
        return
    problem = "Chromium could not be installed. Put it on PATH, or name it in SPACY_PU_BROWSER."
    if "--required" in sys.argv:
        sys.exit(problem)
    print(problem, "The browser tests will be skipped.")


if __name__ == "__main__":
    main()
