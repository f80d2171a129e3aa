"""A sheet of 10,000 rows in the workbench, beside one of 100 and beside the command line.

Each figure is the time from an action in Chromium to the next frame that shows its effect.
"""

import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measuring import XGR_SUITE, cost
from playwright.sync_api import Page, sync_playwright

SIZES = (100, 10_000)
ROUNDS = 5
NEXT_FRAME = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"
IS_SHOWN = "(selector) => document.querySelector(selector) !== null"
LONGEST_TASK = """() => {
  window.longest = 0;
  new PerformanceObserver((seen) => {
    window.longest = Math.max(window.longest, ...seen.getEntries().map((task) => task.duration));
  }).observe({ type: "longtask" });
}"""


def write_sheet(path: Path, rows: int) -> None:
    lines = (f"YES,What is the limit for claim {n}?,500 XGR,contains,Ines\n" for n in range(rows))
    path.write_text("execute,input,expected,evaluator,owner\n" + "".join(lines))


def session(page: Page, link: str, sheet: Path) -> dict[str, float]:
    taken = {}

    def timed(name: str, action: Callable[[], object], shown: str = "main") -> None:
        began = time.perf_counter()
        action()
        page.wait_for_function(IS_SHOWN, arg=shown, polling=10, timeout=120_000)
        page.evaluate(NEXT_FRAME)
        taken[name] = time.perf_counter() - began

    page.goto("about:blank")
    page.goto(f"{link}#/settings")
    page.wait_for_selector(".source")
    with page.expect_response("**/sheet/outcomes*"):
        timed("open", lambda: page.goto(f"{link}#/sheet?path={sheet.name}"), ".rows .cells")
    page.evaluate(NEXT_FRAME)
    page.get_by_role("grid").focus()
    timed("go to the last row", lambda: page.keyboard.press("Control+End"))
    page.keyboard.press("End")
    page.keyboard.type(str(time.time()))
    timed("change a cell", lambda: page.keyboard.press("Enter"))
    timed("undo", lambda: page.keyboard.press("Control+z"))
    page.keyboard.press("Control+y")
    page.get_by_label("Search").focus()
    timed("type a letter of a search", lambda: page.keyboard.press("7"))
    page.keyboard.press("Backspace")
    with page.expect_response("**/sheet/outcomes*"):
        began = time.perf_counter()
        page.keyboard.press("Control+s")
        page.wait_for_function("() => document.querySelector('.state').textContent === 'Saved'")
        taken["save"] = time.perf_counter() - began
    page.evaluate(LONGEST_TASK)
    timed("run", lambda: page.keyboard.press("Control+Enter"), ".progress .passed.badge")
    taken["longest freeze during the run"] = max(page.evaluate("window.longest") / 1000, 0.05)
    command = [*XGR_SUITE, "run", sheet.name, "--agent", "example", "--out", ".run.json"]
    taken["the same run by command"] = cost(*command, cwd=sheet.parent).seconds
    return taken


with TemporaryDirectory() as folder, sync_playwright() as playwright:
    Path(folder, "xgr-suite.toml").write_text("[sheets]\nconfirm_above = 100_000\n")
    for size in SIZES:
        write_sheet(Path(folder, f"{size}.csv"), size)
    server = subprocess.Popen([*XGR_SUITE, "ui"], cwd=folder, stdout=subprocess.PIPE, text=True)
    try:
        address = server.stdout.readline().strip()
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        rounds = [
            {size: session(tab, address, Path(folder, f"{size}.csv")) for size in SIZES}
            for _ in range(ROUNDS)
        ]
    finally:
        server.terminate()
print(f"{'':<32}" + "".join(f"{size:>8,} rows" for size in SIZES))
for action in rounds[0][SIZES[0]]:
    small, large = (median(turn[size][action] for turn in rounds) for size in SIZES)
    print(f"{action:<32}{small * 1000:10.0f} ms{large * 1000:10.0f} ms{large / small:7.1f}x")
print("Chromium reports no freeze under 50 ms.")
