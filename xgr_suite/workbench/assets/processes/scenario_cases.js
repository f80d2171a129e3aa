// A scenario's table of cases.

import { askName } from "../common/dialogs.js";
import { bar, box, empty, hint, icon, primary, unique } from "../common/widgets.js";
import { remover, text, value } from "../forms/controls.js";
import { adder, row } from "../forms/layout.js";

const MOST_ROWS = 100;
const ABOUT = "The scenario runs once for each row. In its steps, write `$name` for a column.";

export function casesForm(root) {
  const field = root.at("cases");
  if (typeof field.data === "string") {
    return [hint(ABOUT), row("File", text(field, "File", { isCode: true }))];
  }
  const rows = field.members;
  const columns = unique(rows.flatMap((one) => one.keys));
  const inEveryRow = (column, content) =>
    root.form.change(() => field.members.flatMap((one) => one.at(column).edits(content)));

  async function addColumn() {
    const name = await askName("Add a column", { taken: columns, placeholder: "amount" });
    if (name) await (rows.length ? inEveryRow(name, '""') : field.set([{ [name]: '""' }]));
  }
  if (!rows.length) return empty("One case", ABOUT, primary("Add a table of cases", addColumn));

  const head = (column) =>
    html(
      "th",
      {},
      column,
      icon("✕", `Remove column ${column}`, () => inEveryRow(column)),
    );
  function line(one) {
    const cell = (column) =>
      value(one.at(column), `${column} of case ${one.key + 1}`, { isKept: true });
    const cells = [
      ...columns.map(cell),
      remover(rows.length > 1 ? one : field, `case ${one.key + 1}`),
    ];
    return html(
      "tr",
      {},
      cells.map((content) => html("td", {}, content)),
    );
  }
  const top = html("tr", {}, columns.map(head));
  return [
    hint(ABOUT),
    box("table-of-cases", html("table", {}, top, rows.slice(0, MOST_ROWS).map(line))),
    rows.length > MOST_ROWS && hint(`Rows past the first ${MOST_ROWS} are under Source.`),
    bar(
      adder(field, "Add a row", () => field.append(field.members.at(-1).data)),
      adder(field, "Add a column", addColumn),
    ),
  ];
}
