"""Times the review page in Chromium: python -m benchmarks.review LINK

It opens the first batch in the queue and makes decisions in it, so give it a copy.
"""

import shutil
import statistics
import sys
import time
from collections import defaultdict

from playwright.sync_api import sync_playwright

ROUNDS, PACE_MS = 3, 500
# Asked in the page, since Playwright's own waits look only twice a second after a while.
SHOWN = """async () => {
  const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  while (document.body?.dataset.waiting !== "0") await painted();
  await painted();
}"""


def timed(tab, step):
    """Seconds until the page has shown the answer and takes keys again."""
    tab.wait_for_timeout(PACE_MS)
    began = time.perf_counter()
    step()
    tab.evaluate(SHOWN)
    seconds = time.perf_counter() - began
    assert not tab.locator("#alert:not(:empty), #stopped[open]").count()
    return seconds


def next_page(tab):
    with tab.expect_response("**/*.image") as response:
        tab.keyboard.press("ArrowRight")
    response.value.finished()


def review_seconds(link):
    """The median of each step."""
    times = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1600, "height": 950})
        tab.goto(link)
        batch = tab.locator("tbody a").first.evaluate("link => link.href")
        steps = {
            "open": lambda: tab.goto(batch, wait_until="commit"),
            "approve": lambda: tab.keyboard.press("a"),
            "merge": lambda: tab.keyboard.press("m"),
            "undo": lambda: tab.keyboard.press("u"),
            "next page": lambda: next_page(tab),
            "turn": lambda: tab.keyboard.press("r"),
        }
        times["first open"].append(timed(tab, steps["open"]))
        for _ in range(ROUNDS):
            for name, step in steps.items():
                times[name].append(timed(tab, step))
    return {name: statistics.median(values) for name, values in times.items()}


if __name__ == "__main__":
    for name, seconds in review_seconds(sys.argv[1]).items():
        print(f"{name}: {seconds:.2f} s")
