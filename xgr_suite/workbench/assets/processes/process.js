// One test or bundle: its editor on the left, and what it does on the right.

import { go } from "../common/pages.js";
import { post } from "../common/server.js";
import { tabs } from "../common/tabs.js";
import {
  box,
  button,
  card,
  fileName,
  heading,
  labelled,
  on,
  primary,
  select,
  table,
} from "../common/widgets.js";
import { Editor } from "../forms/editor.js";
import { plain } from "../forms/field.js";
import { byHand } from "./by_hand.js";
import { exportTabs } from "./export_tabs.js";
import { newTest } from "./list.js";
import { runPanel } from "./run_panel.js";
import { scenarioTabs } from "./scenario_tabs.js";
import { signersTab } from "./signers.js";
import { stage } from "./stage.js";

export async function processPage(project, { path }, wishes) {
  const editor = await Editor.open(path, wishes);
  const { kind, data } = editor.draft;
  const listed = project.files.find((file) => file.path === editor.path);
  const title = plain(data?.title) || listed?.title || fileName(path);
  const isTest =
    ["scenario", "export"].includes(kind) || (kind === "unreadable" && /ml$/i.test(path));
  const build = isTest ? testParts : kind === "bundle" ? bundleParts : otherParts;
  const { actions, cards } = build(editor, project, wishes);
  return [
    heading(title, html("span", { class: "value" }, editor.path), editor.actions(), actions),
    box(cards.length > 1 ? "split" : "split single", cards),
  ];
}

const otherParts = (editor) => ({ cards: [editor.card([editor.sourceTab()])] });

function stageFor(editor) {
  const drawn = stage();
  on(editor, "inspect", () => drawn.show(editor.found.bundles));
  drawn.show(editor.found.bundles);
  return drawn;
}

function searcher(editor, view, run, mocks = () => []) {
  return button("Search for faults", async () => {
    if (!(await editor.save())) return;
    await view.show("Graph");
    await run.explore(mocks());
  });
}

function bundleParts(editor) {
  const run = runPanel(editor.path, stageFor(editor));
  const view = tabs("View", [
    ["Graph", () => run.element],
    ["Summary", () => summary(editor.found.bundles)],
  ]);
  return {
    actions: [
      searcher(editor, view, run),
      primary("New test", async () => (await editor.save()) && newTest(editor.path)),
    ],
    cards: [card("View", "", view.element), editor.card([editor.sourceTab()])],
  };
}

/** What each step takes in and gives out. */
function summary(bundles) {
  const columns = { Step: "", Inputs: "", "API saves and reads": "", Output: "" };
  const names = (...lists) => lists.flat().map((name) => box("value", name));
  const row = ([name, { inputs, api, read, output }]) => [
    html("b", { class: "value" }, name),
    names(Object.keys(inputs)),
    names(api, read),
    names(output),
  ];
  const listed = ({ id, steps }) => [
    html("b", {}, id),
    table(columns, Object.entries(steps).map(row)),
  ];
  return box("stack summary", Object.values(bundles).map(listed));
}

function testParts(editor, project, wishes) {
  const isExport = editor.draft.kind === "export";
  const network = select("Network", project.networks);
  const routeFiles = project.files.filter((file) => file.kind === "mocks").map((file) => file.path);
  const mocks = select("Mocks", [
    ["", "none"],
    ...routeFiles.map((path) => [path, fileName(path)]),
  ]);
  const chosenMocks = () => [mocks.value].filter(Boolean);

  const forms = (isExport ? exportTabs : scenarioTabs)(editor, project);
  const signers = signersTab(editor, network);
  const editing = editor.card([...forms, signers.tab, editor.sourceTab()]);
  signers.count();

  const run = runPanel(editor.path, stageFor(editor));
  const view = tabs("View", [
    ["Graph", () => run.element],
    ["By hand", () => byHand(editor, chosenMocks)],
  ]);
  wishes.run = async () => {
    if (!(await editor.save())) return;
    await view.show("Graph");
    await run.start({ network: network.value, mocks: chosenMocks() });
  };

  async function convert() {
    if (!(await editor.save())) return;
    const [first] = await post("/conversions", { path: editor.path });
    go("process", { path: first });
  }
  const actions = [
    isExport && button("Convert to YAML", convert),
    searcher(editor, view, run, chosenMocks),
    isExport && routeFiles.length && labelled("Mocks", mocks),
    labelled("Network", network),
    primary("Run", wishes.run, { title: "Ctrl+Enter" }),
  ];
  return { actions, cards: [editing, card("View", "", view.element)] };
}
