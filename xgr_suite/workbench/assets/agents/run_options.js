// What one run of a suite may choose: its judge, and how hard it presses.

import { ask } from "../common/dialogs.js";
import { button, input, labelled, select } from "../common/widgets.js";

const number = (label, given) =>
  input(label, { type: "number", min: 1, max: 1000, placeholder: "as in the files" }, given ?? "");

/** Gives a button, and the part of a run's request that it fills in. */
export function runOptions({ profiles }) {
  const chosen = {};
  const opener = button("Options", async () => {
    const fields = {
      judge: select("Judge", [["", "as in Settings"], ...profiles], chosen.judge),
      concurrency: number("Requests at once", chosen.concurrency),
      repeat: number("Runs of each row", chosen.repeat),
    };
    const form = Object.values(fields).map((field) => labelled(field.ariaLabel, field));
    if (!(await ask("Options for runs from this page", form, "Use them"))) return;
    for (const [key, field] of Object.entries(fields)) chosen[key] = field.value || undefined;
    opener.dataset.count = Object.values(chosen).filter(Boolean).length || "";
  });
  return { opener, chosen };
}
