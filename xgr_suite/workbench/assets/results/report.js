// One run in the HTML report's own page: its analysis, its coverage, and a comparison.

import { menu } from "../common/menu.js";
import { go } from "../common/pages.js";
import { get, withToken } from "../common/server.js";
import { heading, labelled, on, select } from "../common/widgets.js";
import { subject, when } from "./history.js";

const EXPORTS = {
  "report.html": "This report",
  "report.pdf": "This report, as a PDF",
  "summary.md": "A summary in Markdown",
  "junit.xml": "JUnit, for CI",
};
const SHEET_EXPORTS = {
  "snapshot.xlsx": "Each row, for Excel",
  "snapshot.csv": "Each row, as CSV",
  "responses.xlsx": "Each reply, for Excel",
  "responses.csv": "Each reply, as CSV",
};

const download = (path, query) => html("a", { href: withToken(path, query), download: "" }).click();

export async function reportPage(_, { file, baseline = "" }) {
  const runs = await get("/results");
  const [run, before] = [file, baseline].map((name) => runs.find((one) => one.file === name));
  // The frame could not word a refusal, so it is asked for here.
  if (!run) await get("/results/analysis", { file });
  if (baseline && !before) await get("/results/analysis", { file: baseline });

  const others = runs.filter((other) => other !== run);
  const options = others.map((other) => [
    other.file,
    `${when(other.startedAt)} · ${subject(other)}`,
  ]);
  const compared = select("Compare with", [["", "nothing"], ...options], baseline);
  on(compared, "change", () => go("result", { file, baseline: compared.value }));

  const names = { ...EXPORTS, ...(run?.agents.length ? SHEET_EXPORTS : {}) };
  const exports = Object.entries(names).map(([name, label]) => [
    label,
    () => download("/api/results/export", { file, name, baseline }),
    name,
  ]);
  const bundle = ["The result bundle", () => download("/api/results/bundle", { file }), "JSON"];
  const src =
    withToken("/api/results/report", { file, baseline }) + (baseline ? "#comparison" : "");
  const frame = html("iframe", { class: "card", title: "Report", src });
  // It follows the system's colours, as the page around it does.
  on(frame, "load", () => frame.contentDocument.getElementById("theme")?.remove());
  return [
    heading(
      run ? subject(run) : "Result",
      html("span", { class: "value" }, file),
      labelled("Compare with", compared),
      menu("Export", [...exports, bundle]),
    ),
    frame,
  ];
}
