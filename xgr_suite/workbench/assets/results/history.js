// Every stored run of the project.

import { removeFile, rowMenu } from "../common/files.js";
import { link } from "../common/pages.js";
import { runner, shares } from "../common/runner.js";
import { get } from "../common/server.js";
import {
  badge,
  box,
  button,
  count,
  empty,
  filesNamed,
  fill,
  heading,
  hint,
  input,
  muted,
  on,
  primary,
  table,
} from "../common/widgets.js";
import { explore, faultsBadge, reach } from "./exploration.js";

const MOST_LISTED = 200;
const COLUMNS = {
  Status: "110px",
  Tests: "",
  Cases: "230px",
  " ": "100px",
  Started: "210px",
  "": "56px",
};

const SEARCH_COLUMNS = { Found: "110px", Tests: "", Reach: "330px", Ended: "210px", "": "56px" };

export const when = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const subject = ({ tests }) => filesNamed(Object.keys(tests));

export async function historyPage({ files }) {
  const search = input("Search", { type: "search", placeholder: "Search" });
  const list = box("lists");
  let runs, searches;

  function row(run) {
    const isEarlier = (other) =>
      runs.indexOf(other) > runs.indexOf(run) &&
      other.scope === "whole" &&
      subjectKey(other) === subjectKey(run);
    const before = run.scope === "whole" && runs.find(isEarlier);
    const against = [
      { probe: "a probe", part: "some of its cases" }[run.scope],
      ...(run.agents.length ? run.agents : [run.network]),
    ];
    const comparison = before && { file: run.file, baseline: before.file };
    return [
      badge(run.status),
      [
        link(subject(run), "result", { file: run.file }),
        box("muted note", against.filter(Boolean).join(" · ")),
      ],
      [run.tally, shares(run.counts)],
      before && link("Compare", "result", comparison, { title: "With the run before it" }),
      muted(when(run.startedAt)),
      rowMenu(subject(run), [["Remove", () => removeFile(run.file, "Remove this run?")]]),
    ];
  }

  function draw() {
    const words = (run) =>
      `${subjectKey(run)} ${run.status} ${run.network} ${run.agents}`.toLowerCase();
    const shown = runs.filter((run) => words(run).includes(search.value.toLowerCase()));
    const found = searches.filter(({ tests }) =>
      `${tests}`.toLowerCase().includes(search.value.toLowerCase()),
    );
    const advice =
      "Runs from the workbench appear here, " +
      "and so do the files that `xgr-suite run --out` wrote in this project.";
    const none = runs.length
      ? empty("Nothing matches", "Try other words.")
      : empty("No runs yet", advice);
    fill(
      list,
      found.length && [
        html("h2", {}, "Searches for faults"),
        table(SEARCH_COLUMNS, found.map(searchRow)),
      ],
      html("h2", {}, "Runs"),
      shown.length ? table(COLUMNS, shown.slice(0, MOST_LISTED).map(row)) : none,
      shown.length > MOST_LISTED && hint("Search to find older ones."),
    );
  }

  async function reload() {
    [runs, searches] = await Promise.all([get("/results"), get("/explorations")]);
    draw();
  }
  const run = runner({ onEnd: reload });
  on(search, "input", draw);
  await reload();
  run.rejoin();
  const searchable = files.filter(({ kind }) => ["scenario", "export", "bundle"].includes(kind));
  const searcher =
    searchable.length &&
    button("Search for faults", () =>
      explore(
        run,
        searchable.map(({ path }) => path),
      ),
    );
  const runAll = primary("Run all tests", () => run.start({ paths: ["."] }));
  return [
    heading("Results", "Everything that has run, newest first.", search, searcher, runAll),
    run.element,
    list,
  ];
}

function searchRow(search) {
  const { file, tests, notes, endedAt } = search;
  const name = filesNamed(tests);
  return [
    faultsBadge(search),
    [link(name, "exploration", { file }), box("muted note", count(notes, "note"))],
    reach(search),
    muted(when(endedAt)),
    rowMenu(`the search of ${name}`, [["Remove", () => removeFile(file, "Remove this search?")]]),
  ];
}

const subjectKey = ({ tests }) => Object.keys(tests).join(" ");
