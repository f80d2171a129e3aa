// The tests and bundles of the project.

import { fileTable, importer, lastRuns } from "../common/files.js";
import { go } from "../common/pages.js";
import { post } from "../common/server.js";
import { box, button, empty, fill, heading, input, on } from "../common/widgets.js";

export async function newTest(path) {
  const [created] = await post("/scenarios", { path });
  go("process", { path: created });
}

export async function processesPage({ files }) {
  const lastRun = await lastRuns();
  const search = input("Search", { type: "search", placeholder: "Search" });
  const lists = box("lists");
  const starter = ({ path }) => button("New test", () => newTest(path), { class: "link" });

  function draw() {
    const words = search.value.toLowerCase();
    const fitting = files.filter((file) =>
      `${file.title} ${file.path}`.toLowerCase().includes(words),
    );
    const list = (title, kinds, column, about) => {
      const own = fitting.filter((file) => kinds.includes(file.kind));
      return own.length && [html("h2", {}, title), fileTable(own, column, about)];
    };
    fill(
      lists,
      list("Tests", ["scenario", "export", "unreadable"], "Last run", lastRun),
      list("Bundles", ["bundle"], " ", starter),
      list("API mocks", ["mocks"], " ", () => ""),
    );
    if (lists.children.length) return;
    const advice =
      "Import a bundle or a plan that you exported from XGR, " +
      "or create examples with `xgr-suite init`.";
    fill(
      lists,
      words ? empty("Nothing matches", "Try other words.") : empty("No processes yet", advice),
    );
  }
  on(search, "input", draw);
  draw();
  const about = "Scenarios and plans, and the bundles that they test.";
  return [heading("Processes", about, search, importer("Import a bundle or plan")), lists];
}
