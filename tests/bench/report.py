#!/usr/bin/env python3
"""Writes the report of a store with 1,000,000 timings, and opens it in headless Chromium.

The page must stay under 10 MB, and be painted within 2 s of being asked for."""

import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import big_store
import harness
from browser import Browser

MOST_BYTES = 10_000_000
MOST_SECONDS = 2
FILTER = """{
    const box = document.getElementById('kernel'), start = performance.now();
    box.value = 'kernel1';
    box.dispatchEvent(new Event('input'));
    document.body.offsetHeight;
    performance.now() - start;
}"""


def open_afresh(page: Path) -> tuple[float, float, str]:
    """In a new browser, so that nothing is cached: the seconds to open it and to filter it, and its summary."""
    with closing(Browser()) as browser:
        opened = browser.open(page)
        if browser.problems or not browser.evaluate("document.querySelector('#history svg') !== null"):
            sys.exit(f"the page did not draw itself: {browser.problems}")
        return opened, browser.evaluate(FILTER) / 1000, browser.evaluate("document.getElementById('summary').innerText")


def main() -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--timings", type=harness.positive, default=1_000_000, help="in the store (1000000)")
    parser.add_argument("--opens", type=harness.positive, default=5, help="how often to open the page (5)")
    parser.add_argument("--keep", type=Path, help="a folder to leave the store and the page in")
    options = parser.parse_args()
    with harness.workspace(options.keep) as folder:
        repository, page = big_store.make(folder, options.timings), folder / "report.html"
        store = repository / ".git/perfhunt/timings.db"
        started = time.perf_counter()
        subprocess.run([harness.perfhunt_path(), "report", "-o", page, "--db", store], cwd=repository, check=True)
        written, size = time.perf_counter() - started, page.stat().st_size
        opens, filters, summaries = zip(*(open_afresh(page) for _ in range(options.opens)))
    print(f"{options.timings:,} timings: {summaries[0]}")
    print(f"written in {written:.2f} s, {size / 1e6:.2f} MB (at most {MOST_BYTES / 1e6:.0f})")
    print(f"opened in {statistics.median(opens):.2f} s, at worst {max(opens):.2f} s (at most {MOST_SECONDS})")
    print(f"filtered in {statistics.median(filters):.2f} s")
    return 0 if size < MOST_BYTES and statistics.median(opens) < MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
