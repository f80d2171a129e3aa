// A suite in YAML: its conversations, its scoring and its tools, beside its run.

import { caseList } from "../common/case_list.js";
import { link } from "../common/pages.js";
import { runner } from "../common/runner.js";
import { vocabulary } from "../common/server.js";
import { tabs } from "../common/tabs.js";
import {
  box,
  button,
  card,
  empty,
  fileName,
  fill,
  heading,
  hint,
  primary,
} from "../common/widgets.js";
import { chips, choice, text, truth, value } from "../forms/controls.js";
import { Editor } from "../forms/editor.js";
import { plain } from "../forms/field.js";
import { adder, details, item, using } from "../forms/layout.js";
import { debuggerView } from "./debugger.js";
import { dialogFields, EVALUATORS } from "./dialog.js";
import { runOptions } from "./run_options.js";
import { scoringForm } from "./scoring.js";
import { toolsForm } from "./tools.js";

const MOST_ROWS = 200;

export async function suitePage(project, { path }, wishes) {
  const editor = await Editor.open(path, wishes);
  const { title, conversations } = editor.draft.data ?? {};
  const hasSheet = typeof conversations === "string";
  const options = runOptions(project);
  const advice = "Run the suite to see each conversation, its tool calls and its verdicts.";
  const shown = box("shown", empty("Not run yet", advice));
  const cases = caseList((data) => fill(shown, debuggerView(data)));
  const run = runner({ onEnd: cases.show });
  run.rejoin(editor.path);

  async function start(probe) {
    if (!(await editor.save())) return;
    cases.clear();
    fill(shown);
    await run.start({ paths: [editor.path], ...options.chosen, probe });
  }
  wishes.run = () => start(false);

  const editing = editor.card([
    !hasSheet && editor.formTab("Conversations", rowsForm),
    editor.formTab("Evaluators and rules", scoringForm),
    editor.formTab("Tools", toolsForm),
    editor.formTab("Setup", (root) => setupForm(root, project)),
    editor.sourceTab(),
  ]);
  const view = tabs("View", [["Debugger", () => box("run", run.element, cases.element, shown)]]);
  return [
    heading(
      plain(title) || fileName(path),
      html("span", { class: "value" }, editor.path),
      editor.actions(),
      hasSheet && link("Sheet", "sheet", { path }, { class: "button" }),
      link("Playground", "playground", { path }, { class: "button" }),
      options.opener,
      button("Probe", () => start(true), { title: "Run the first row once" }),
      primary("Run", wishes.run, { title: "Ctrl+Enter" }),
    ),
    box("split", editing, card("View", "", view.element)),
  ];
}

function setupForm(root, { profiles }) {
  const intents = typeof root.at("intents").data === "string" ? text : chips;
  return details(root, {
    title: ["Title", text, true],
    agent: ["Agent", using(choice, profiles, "as in Settings"), true],
    evaluator: ["By default, the reply", using(choice, EVALUATORS, "as in Settings"), true],
    caseSensitive: ["Case matters", using(truth, "as in Settings"), true],
    intents: ["Known intents", intents, true],
  });
}

function rowsForm(root) {
  const rows = root.at("conversations");
  const tools = root.at("sandbox").members.map((tool) => tool.at("name").text);
  const intents = root.at("intents").members.map((intent) => intent.text);
  const fields = {
    ...dialogFields({ intents, tools }),
    execute: ["Switched on", using(truth, "yes, by default")],
    repeats: ["Runs", value],
    minPasses: ["Runs that must pass", value],
    faults: ["Tools fail with", using(choice, vocabulary.faults)],
    expectedFailure: ["Known to fail", value],
    id: ["Id", text],
  };
  function entry(one) {
    const title = text(one.at("title"), "Title", { placeholder: one.at("input").text || "Title" });
    return item(
      one,
      `conversation ${one.key + 1}`,
      [title],
      details(one, fields, { elsewhere: ["title"] }),
    );
  }
  return [
    rows.members.slice(0, MOST_ROWS).map(entry),
    rows.members.length > MOST_ROWS && hint(`Those past the first ${MOST_ROWS} are under Source.`),
    adder(rows, "Add a conversation", () => rows.append({ input: '""' })),
  ];
}
