// The agent suites of the project, and its profiles.

import { ask } from "../common/dialogs.js";
import { fileTable, importer, lastRuns } from "../common/files.js";
import { go, link } from "../common/pages.js";
import { put } from "../common/server.js";
import { button, empty, heading, input, labelled } from "../common/widgets.js";
import { profileList } from "./profiles.js";

const FIRST_ROWS = "execute,input,expected,evaluator\nYES,Hello,help,contains\n";

export async function agentsPage({ files, problem }) {
  const claimed = new Set(files.map((file) => file.table));
  const suites = files.filter(
    ({ kind, path }) => kind === "suite" || (kind === "sheet" && !claimed.has(path)),
  );
  const [lastRun, profiles] = await Promise.all([lastRuns(), !problem && profileList()]);
  const actions = ({ path }) => [["Open in the playground", () => go("playground", { path })]];
  const advice =
    "Import a CSV file or a workbook, start a new sheet, " +
    "or talk to an agent in the playground.";
  return [
    heading(
      "Agents",
      "Suites of conversations, and the agents to hold them with.",
      link("Playground", "playground", {}, { class: "button" }),
      button("New sheet", newSheet),
      importer("Import a sheet"),
    ),
    html("h2", {}, "Suites"),
    suites.length
      ? fileTable(suites, "Last run", lastRun, actions)
      : empty("No suites yet", advice),
    profiles,
  ];
}

async function newSheet() {
  const name = input("Name", { required: "", pattern: "[^\\/\\\\.][^\\/\\\\]*" }, "conversations");
  const path = () => `scenarios/${name.value.replace(/\.csv$/, "")}.csv`;
  const create = () => put("/file", { path: path(), text: FIRST_ROWS, version: "" });
  if (await ask("New sheet", labelled("Name", name), "Create", create))
    go("sheet", { path: path() });
}
