// The editor for one row's expected results: the short form, and any further checks.

import {
  box,
  button,
  empty,
  fill,
  hint,
  input,
  labelled,
  notify,
  count,
  on,
  problem,
  select,
} from "../common/widgets.js";
import { Draft } from "../forms/draft.js";
import { Form } from "../forms/form.js";
import { section } from "../forms/layout.js";
import { checks, EVALUATORS } from "./dialog.js";

const ROLES = ["evaluator", "expected", "expect"];
const ADVICE = {
  regex: "As in `/^CLAIM-\\d{6}$/i`.",
  json: 'As in `{"order.total": {"gte": 10}}`.',
  semantic: "Put a line of `---` between answers that would do.",
  tools: "Put `>` between the tools.",
  informational: "Nothing needs to be given.",
};

/** Every change goes into the row at once. `shownKeys` gives the rows that a search has left. */
export async function expectedEditor(book, key, shownKeys, wishes) {
  if (!key) return empty("No row is chosen", "Add a row first.");
  const cell = (role) => book.row(key)?.cells[book.columnOf(role)] ?? "";
  const write = (role, text) =>
    text !== cell(role) && book.setCells([key], { [role]: text }, "panel");

  const own = cell("evaluator");
  const usual = EVALUATORS.find(([name]) => name === book.sheet.evaluator)[1];
  const other = own && !EVALUATORS.some(([name]) => name === own) ? [own] : [];
  const evaluator = select(
    "The reply",
    [["", `${usual} (the suite's default)`], ...EVALUATORS, ...other],
    own,
  );
  const expected = input("Expected", { rows: 3 }, cell("expected"), "textarea");
  const help = box("stack tight");

  function drawHelp() {
    const kind = evaluator.value || book.sheet.evaluator;
    const names = { intent: book.sheet.intents, disambiguation: book.sheet.intents }[kind] ?? [];
    const advice = ADVICE[kind] ?? "Put `||` between alternatives; one is enough.";
    fill(help, hint(advice), names.length && box("ticks", names.map(intentTick)));
  }

  const alternatives = () =>
    expected.value
      .split("||")
      .map((text) => text.trim())
      .filter(Boolean);
  function intentTick(name) {
    const tick = Object.assign(html("input", { type: "checkbox" }), {
      checked: alternatives().includes(name),
    });
    on(tick, "change", () => {
      const rest = alternatives().filter((one) => one !== name);
      write("expected", (expected.value = (tick.checked ? [...rest, name] : rest).join("||")));
    });
    return html("label", { class: "check value" }, tick, name);
  }
  on(evaluator, "change", () => {
    write("evaluator", evaluator.value);
    drawHelp();
  });
  on(expected, "input", drawHelp);
  on(expected, "change", () => write("expected", expected.value));
  drawHelp();

  const draft = new Draft("expect.json", cell("expect") || "{}");
  await draft.parse();
  on(draft, "change", () => write("expect", draft.text === "{}" ? "" : draft.text));
  wishes.settled = () => draft.settled();
  const further =
    typeof draft.data === "object"
      ? new Form(draft, (root) => checks(root, book.sheet)).element
      : problem({
          message: "the cell `expect` must hold a JSON object",
          remedy: "Correct it in the grid.",
        });

  async function applyToShown() {
    await draft.settled();
    const [keys, roles] = [shownKeys(), ROLES.filter((role) => book.columnOf(role) >= 0)];
    book.setCells(keys, Object.fromEntries(roles.map((role) => [role, cell(role)])), "panel");
    notify(`Applied to ${count(keys.length, "row")}. Undo takes it back.`);
  }
  return box(
    "stack",
    cell("input") && box("said user", cell("input")),
    labelled("The reply", evaluator),
    labelled("Expected", expected),
    help,
    section("Further checks", "", further),
    box("bar", button("Apply to all shown rows", applyToShown)),
  );
}
