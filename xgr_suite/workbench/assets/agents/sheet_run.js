// Running a sheet's rows, and keeping each row's outcome beside it.

import { runner } from "../common/runner.js";
import { get } from "../common/server.js";
import { box, fill, notify, problem } from "../common/widgets.js";

/** `onNews` hears of the rows whose outcome has changed, by their keys. */
export function sheetRun(book, onNews) {
  const { path } = book.sheet;
  const trouble = box("trouble");
  let [running, state, loads] = [book.cases, "", 0];

  const run = runner({
    onProgress({ outcomes, result, state: now }) {
      // A run that is resumed reads the file again.
      if (state === "paused") running = book.cases;
      state = now;
      loads += outcomes.length;
      const rows = outcomes.map(({ number }) => running[number - 1]);
      outcomes.forEach((outcome, n) => book.note(rows[n], { ...outcome, result }));
      if (rows.length) onNews(rows.map((row) => row?.key));
    },
  });

  /** What earlier runs left, and which rows cannot be read. A run's own news outranks it. */
  async function load() {
    const [cases, turn] = [book.cases, ++loads];
    try {
      const stored = await get("/sheet/outcomes", { path });
      if (turn !== loads) return;
      book.forgetFaults();
      for (const [number, outcome] of Object.entries(stored)) book.note(cases[number - 1], outcome);
      fill(trouble);
      onNews(cases.map((row) => row.key));
    } catch (error) {
      fill(trouble, problem(error));
    }
  }

  /** With no `keys`, every row of every tab runs. */
  async function start(request, keys) {
    running = book.cases;
    const chosen = new Set(keys);
    const numbers = running.flatMap((row, n) => (chosen.has(row.key) ? [n + 1] : []));
    if (keys && !numbers.length) return notify("There is no row to run.");
    await run.start({ paths: [path], numbers, ...request });
  }

  load().then(() => run.rejoin(path));
  return { elements: [trouble, run.element], start, load };
}
