"""The page in Chromium: from a click to the repainted paths, and frames while dragging."""

import argparse
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import daglens as dl

import common

TIME_CLICKS = """() => {
  window.times = [];
  let start;
  addEventListener("pointerup", () => (start = performance.now()), true);
  const painted = () => times.push(performance.now() - start);
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(painted)))
    .observe(document.getElementById("answer"), { childList: true });
}"""
TIME_FRAMES = """() => {
  window.times = [];
  const tick = (now) => (times.push(now), requestAnimationFrame(tick));
  requestAnimationFrame(tick);
}"""


@contextmanager
def page_on(browser, graph):
    command = [sys.executable, "-m", "daglens", "lab", "--no-browser", "--port", "0", graph]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto(server.stdout.readline())
            page.wait_for_selector("body[data-ready]")
            page.wait_for_timeout(3_000)  # about the time that a person takes to look round
            yield page
        finally:
            server.terminate()


def click_times(browser, seed):
    graph = common.random_graph(50, seed)
    order = list(graph.families())
    x, y = order[len(order) // 2], order[-1]
    with page_on(browser, dl.format_graph(graph.replace(exposure=x, outcome=y))) as page:
        page.get_by_role("tab", name="Ask").click()
        page.wait_for_selector("#answer .verdict")
        page.evaluate(TIME_CLICKS)
        for count, name in enumerate([name for name in graph.nodes if name not in (x, y)][:20], 1):
            page.locator(f'[data-name="{name}"] .box').click()
            while len(page.evaluate("times")) < count:
                page.wait_for_timeout(5)
        return page.evaluate("times")


def frame_times(browser, path):
    graph = dl.read_model(path).graph
    busiest = max(graph.nodes, key=lambda name: sum(name in edge for edge in graph.edges))
    with page_on(browser, str(path)) as page:
        page.locator(f'[data-name="{busiest}"] .box').hover()
        page.mouse.down()
        page.evaluate(TIME_FRAMES)
        for angle in np.linspace(0, 12, 180):
            page.mouse.move(430 + 200 * np.cos(angle), 380 + 200 * np.sin(angle))
        page.mouse.up()
        return np.diff(page.evaluate("times"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", type=Path, help="a folder with andes.bif.gz")
    andes = parser.parse_args().networks / "andes.bif.gz"
    program = shutil.which(os.environ.get("DAGLENS_CHROMIUM", "chromium"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )
        common.print_heading("what", "count", "median ms", "95th percentile", "slowest")
        for label, times in (
            (
                "click to paths, 50 variables",
                [t for seed in (1, 2, 3) for t in click_times(browser, seed)],
            ),
            ("frame while dragging, ANDES", frame_times(browser, andes)),
        ):
            common.print_row(
                label, len(times), *(f"{t:.0f}" for t in np.percentile(times, [50, 95, 100]))
            )


if __name__ == "__main__":
    main()
