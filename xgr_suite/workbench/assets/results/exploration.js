// A search for faults: starting one, and what it found.

import { ask } from "../common/dialogs.js";
import { go } from "../common/pages.js";
import { get, post, withToken } from "../common/server.js";
import * as ui from "../common/widgets.js";
import { stage } from "../processes/stage.js";

const { badge, box, count, figure, hint } = ui;
const ABOUT =
  "It tries other payloads, API replies and orders of events, on the local chain only, " +
  "and reports what goes wrong.";

/** `run` is the page's runner. With several `paths`, the user picks one. */
export async function explore(run, paths, mocks = []) {
  const subject = ui.select("Test or bundle", paths);
  const seed = ui.input("Seed", { type: "number", min: 0, max: 1e9, required: "" }, "0");
  const runs = ui.input("Runs at most", {
    type: "number",
    min: 1,
    placeholder: "the usual limit",
  });
  const fields = [paths.length > 1 && subject, seed, runs].filter(Boolean);
  const form = [hint(ABOUT), fields.map((field) => ui.labelled(field.ariaLabel, field))];
  if (!(await ask("Search for faults", form, "Search"))) return;
  const request = { paths: [subject.value], seed: seed.value, runs: runs.value || null, mocks };
  const ended = await run.start(request, "/explorations");
  if (ended?.isStored) go("exploration", { file: ended.result });
}

export const faultsBadge = ({ faults, status }) =>
  badge(status, faults ? count(faults, "fault") : status === "passed" ? "no fault" : "not judged");

export const reach = ({ runs, branches, branchesReached }) =>
  `${count(runs, "run")} reached ${figure(branchesReached)} of ${figure(branches)} branches`;

export async function explorationPage(_, { file }) {
  const { summary, faults, notes, bundles } = await get("/explorations/view", { file });
  const [about, drawn] = [box("stack"), stage()];
  const buttons = new Map();

  function choose(finding) {
    for (const [other, entry] of buttons) entry.ariaPressed = other === finding;
    const number = faults.indexOf(finding) + 1;
    const keep = async () =>
      go("process", { path: await post("/explorations/scenarios", { file, number }) });
    const keeper = number > 0 && finding.canBeKept && ui.primary("Keep as a test", keep);
    const changes = finding.changes.length ? finding.changes : ["nothing is changed"];
    ui.fill(
      about,
      ui.bar(html("h2", { class: "spring" }, prose(ui.capital(finding.title))), keeper),
      box(
        `callout problem ${number ? "failed" : "pending"}`,
        html("p", {}, prose(ui.capital(finding.detail))),
        finding.case && changes.map((text, n) => hint(`${n ? "and" : "when"} ${text}`)),
      ),
    );
    drawn.element.hidden = !finding.case;
    drawn.light(finding.case, { isQuiet: true });
  }

  function entry(finding) {
    const isFault = faults.includes(finding);
    const words = box("", prose(ui.capital(finding.title)), box("muted value", finding.process));
    const mark = isFault ? badge("failed", "fault") : badge("pending", "note");
    buttons.set(
      finding,
      ui.button([mark, words], () => choose(finding)),
    );
    return buttons.get(finding);
  }

  const findings = [...faults, ...notes];
  const left = summary.isCutShort ? " It stopped with leads left; more runs may find more." : "";
  const href = withToken("/api/explorations/findings", { file });
  const top = ui.heading(
    `Search of ${ui.filesNamed(summary.tests)}`,
    [faultsBadge(summary), ` ${reach(summary)}, with seed ${summary.seed}.${left}`],
    html("a", { class: "button", href, download: "" }, "Download"),
  );
  if (!findings.length)
    return [top, ui.empty("Nothing was found", "No run showed a fault or anything to note.")];

  const list = box(
    "panel",
    box("cases findings-list", findings.map(entry)),
    notes.length && hint("A note may be what the author intends."),
  );
  drawn.show(bundles);
  // Its timeline is as wide as its place, which is known once the page is shown.
  requestAnimationFrame(() => choose(findings[0]));
  return [
    top,
    box(
      "split listed",
      ui.card("Findings", "", list),
      ui.card("Finding", "", box("panel", about, drawn.element)),
    ),
  ];
}
