// A suite that is kept in a sheet: the grid, its run, and one row's conversation.

import { ask, askName, unlessChangedOnDisk } from "../common/dialogs.js";
import { go, link } from "../common/pages.js";
import { get, put, vocabulary } from "../common/server.js";
import { tabs } from "../common/tabs.js";
import * as ui from "../common/widgets.js";
import { quoted } from "../forms/field.js";
import { Book } from "./book.js";
import { debuggerView } from "./debugger.js";
import { expectedEditor } from "./expected.js";
import { grid } from "./grid.js";
import { runOptions } from "./run_options.js";
import { sheetSearch } from "./search.js";
import { sheetRun } from "./sheet_run.js";

const { bar, box, button, card, empty, hint, on, spring } = ui;

export async function sheetPage(project, { path }, wishes) {
  const book = new Book(await get("/sheet", { path }));
  const state = html("span", { class: "muted state", role: "status" });
  const options = runOptions(project);
  const isEvident = book.sheet.agent || project.profiles.length === 1;
  const agent = ui.select(
    "Agent",
    [
      ...(isEvident ? [] : [["", "choose…"]]),
      ...ui.unique([...project.profiles, book.sheet.agent]).filter(Boolean),
    ],
    book.sheet.agent,
  );
  const search = sheetSearch(book, refresh);
  const cells = grid(book, search, () => details.reload());
  const chosenKey = () => cells.current()?.key;
  const details = tabs("Row", [
    ["Debugger", () => debuggerPanel(cells.current() && book.outcome(cells.current()))],
    ["Expected results", () => expectedEditor(book, chosenKey(), search.keys, wishes)],
  ]);
  const run = sheetRun(book, (keys) => {
    cells.draw();
    if (details.current() === "Debugger" && keys.includes(chosenKey())) details.reload();
  });
  const runButton = ui.primary("Run", () => wishes.run(), { title: "Ctrl+Enter" });

  function refresh() {
    runButton.textContent = search.isNarrowed() ? "Run shown rows" : "Run";
    cells.draw();
  }
  on(book, "change", ({ detail: by }) => {
    state.textContent = book.isDirty ? "Unsaved changes" : "";
    refresh();
    if (!by) details.reload();
  });

  let mayFlatten = !/\.xlsx$/i.test(book.sheet.file);
  async function save(runsNext) {
    await wishes.settled?.();
    if (!book.isDirty) return true;
    mayFlatten ||= await agreesToFlatten();
    if (!mayFlatten || !(await unlessChangedOnDisk(() => book.save(true)))) return false;
    state.textContent = "Saved";
    if (!runsNext) run.load();
    return true;
  }

  async function start(keys, probe) {
    if (!agent.value) throw new Error("choose the agent to test first");
    if (!(await save(true))) return;
    if (probe) details.show("Debugger");
    await run.start({ ...options.chosen, agent: agent.value, probe }, keys);
  }
  Object.assign(wishes, {
    save,
    run: () => start(search.isNarrowed() ? search.keys() : undefined, false),
    isDirty: () => book.isDirty,
    isOutdated: async () => (await get("/sheet", { path })).version !== book.sheet.version,
  });

  const turnTo = (index) => () => {
    book.current = index;
    refresh();
  };
  const sheets =
    book.tabs.length > 1 &&
    tabs(
      "Sheets",
      book.tabs.map(({ name }, n) => [name, turnTo(n)]),
    );
  refresh();
  return [
    ui.heading(
      ui.fileName(book.sheet.file),
      html("span", { class: "value" }, book.sheet.file),
      state,
      button("Save", () => save(false), { title: "Ctrl+S" }),
      button(
        "Evaluators and rules",
        async () => (await save(true)) && openSuite(book.sheet, agent.value),
      ),
      link("Playground", "playground", { path }, { class: "button" }),
      ui.labelled("Agent", agent),
      options.opener,
      button("Probe", () => start([chosenKey()], true), { title: "Run the chosen row once" }),
      runButton,
    ),
    box(
      "split wide",
      card(
        "Sheet",
        "column",
        bar(search.element, spring(), button("Undo", book.undo), button("Redo", book.redo)),
        run.elements,
        sheets && sheets.element,
        cells.element,
        bar(rowActions(book, cells, search), spring(), search.tally),
      ),
      card("Row", "", details.element),
    ),
  ];
}

async function debuggerPanel(outcome) {
  if (!outcome) {
    return empty(
      "This row has not run",
      "Probe it to see the conversation, its tool calls, verdicts and timings.",
    );
  }
  const { result, file, number, cause, isStale } = outcome;
  if (!result) return ui.problem({ message: cause });
  const data = await get("/results/case", { file: result, test: file, number });
  const warning = { message: "the row or its agent has changed since this run", level: "warning" };
  return [isStale && ui.problem(warning), debuggerView(data)];
}

function rowActions(book, cells, search) {
  const chosenKey = () => cells.current()?.key;
  function addRow(isCopy) {
    const key = book.addRowAfter(chosenKey(), isCopy);
    search.clear();
    cells.goTo(key, Math.max(book.columnOf("input"), 0));
  }
  async function nameColumn(title, agreement, work) {
    const taken = [...book.tab.headers, ...book.tab.roles];
    const name = await askName(title, { offers: vocabulary.columns, taken, agreement });
    if (name) work(name);
  }
  const rename = (name) => book.renameColumn(cells.column(), name);
  return [
    button("Add row", () => addRow(false)),
    button("Duplicate row", () => addRow(true)),
    button("Delete row", () => cells.current() && book.removeRow(chosenKey())),
    button("Add column", () => nameColumn("Add a column", "Add", book.addColumn)),
    button("Rename column", () =>
      nameColumn(`Rename ${book.tab.headers[cells.column()]}`, "Rename", rename),
    ),
  ];
}

function agreesToFlatten() {
  const loss =
    "Its cells are kept, but not the titles above them, its formats or its formulas. " +
    "The original is copied to `.xgr-suite/originals`.";
  return ask("Save this workbook?", hint(loss), "Save");
}

/** Evaluators and rules live in a suite file, which a bare sheet does not have yet. */
async function openSuite({ path, file }, agent) {
  const suite = path === file ? path.replace(/\.\w+$/, ".yaml") : path;
  const text = `agent: ${quoted(agent)}\nconversations: ${quoted(ui.fileName(file))}\n`;
  const create = () => put("/file", { path: suite, text, version: "" });
  const note = hint(`They are kept beside the sheet, in \`${suite}\`.`);
  if (suite === path || (await ask("Add evaluators and rules?", note, "Create", create))) {
    go("suite", { path: suite });
  }
}
