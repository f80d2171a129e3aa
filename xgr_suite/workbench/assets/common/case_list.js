// The cases of a run, of which one is shown.

import { get } from "./server.js";
import { badge, box, button, count, fill, hint } from "./widgets.js";

const MOST_LISTED = 200;

/** `onChoice` gets a case as the report's views want it. Problems come first. */
export function caseList(onChoice) {
  const element = box("cases");
  let latest;

  async function show({ result, outcomes }) {
    async function choose({ file, number }, chosen) {
      latest = chosen;
      for (const other of buttons) other.ariaPressed = other === chosen;
      const data = await get("/results/case", { file: result, test: file, number });
      if (latest === chosen) onChoice(data);
    }
    const sorted = outcomes.toSorted(
      (a, b) => isProblem(b.status) - isProblem(a.status) || a.number - b.number,
    );
    const buttons = sorted
      .slice(0, MOST_LISTED)
      .map((outcome, index) =>
        button([badge(outcome.status), outcome.title], () => choose(outcome, buttons[index])),
      );
    const rest = sorted.length - buttons.length;
    const more = rest > 0 && hint(`The full report has ${count(rest, "more case")}.`);
    fill(element, buttons.length > 1 && buttons, more);
    if (buttons.length) await choose(sorted[0], buttons[0]);
  }
  return { element, show, clear: () => fill(element) };
}
