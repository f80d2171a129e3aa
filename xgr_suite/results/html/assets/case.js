// One opened case: its causes, checks, timeline, the chosen process, and the path taken.

const MARKS = { passed: "✓", failed: "✗", pending: "?", error: "!", skipped: "–" };
const CHECKS_UNFOLDED = 6;
const isProblem = (status) => status !== "passed" && status !== "skipped";

function caseBody(data) {
  const body = html("div", { class: "body" }, verdicts(data));
  if (data.conversation) body.append(conversation(data.conversation));
  if (data.ticks) addSessions(body, data);
  body.append(...footnotes(data));
  return body;
}

function verdicts({ causes = [], error = [], checks = [], planChecks = [] }) {
  const open = checks.filter(([status]) => isProblem(status));
  const rest = checks.filter(([status]) => !isProblem(status));
  return [
    error.length && html("div", { class: "callout error" }, error.map((line) => html("p", {}, line))),
    causes.length && html("div", { class: "callout failed" }, causes.map((cause, index) =>
      html("p", {}, html("b", {}, index ? "Then " : "Cause "), prose(cause)))),
    open.length && checksTable(open.slice(0, CHECKS_UNFOLDED)),
    folded("More that did not pass", open.slice(CHECKS_UNFOLDED)),
    folded(open.length ? "Other checks" : "Checks", rest),
    folded("The plans' own checks, not counted", planChecks),
  ];
}

const footnotes = ({ notes = [], place }) =>
  [...notes, place].map((note) => html("p", { class: "muted note" }, note));

function folded(title, checks) {
  return checks.length && html("details", { class: "folded" },
    html("summary", {}, `${title} (${checks.length})`), checksTable(checks));
}

function checksTable(checks) {
  const heading = ["", "Check", "Expected", "Actual"].map((title) => html("th", {}, title));
  const rows = checks.map(([status, title, expected, actual, reason, process]) =>
    html("tr", process ? { "data-process": process } : {},
      html("td", { class: status, title: status }, MARKS[status]),
      html("td", {}, title, reason && html("div", { class: "muted" }, prose(reason))),
      html("td", { class: "value" }, expected),
      html("td", { class: `value ${isProblem(status) ? status : ""}` }, actual)));
  return html("table", { class: "checks" }, html("thead", {}, html("tr", {}, heading)), rows);
}

function addSessions(body, data) {
  const steps = new Map(data.sessions.flatMap((s) => s.steps).map((step) => [step.key, step]));
  const inspector = html("div", { class: "inspector" });
  body.append(
    html("h3", {}, "Timeline ",
      html("small", {}, "A column for each moment, not to scale. ",
        html("span", { class: "screen" }, "Choose a process to see its values."))),
    html("div", { class: "scrolls" }, timeline(data)),
    inspector);
  const paths = data.sessions.map(pathTaken).filter(Boolean);
  if (paths.length) {
    body.append(html("h3", {}, "Path taken"), html("div", { class: "paths" }, paths), copyOf("legend"));
  }

  function choose(key) {
    inspector.replaceChildren(...stepDetails(steps.get(key)));
    for (const element of body.querySelectorAll("[data-process]")) {
      element.classList.toggle("chosen", element.dataset.process === key);
    }
  }
  function onChoice(event) {
    const key = event.target.closest("[data-process]")?.dataset.process;
    if (!steps.has(key) || (event.key && event.key !== "Enter") || !getSelection().isCollapsed) return;
    choose(key);
    inspector.scrollIntoView({ block: "nearest" });
  }
  body.addEventListener("click", onChoice);
  body.addEventListener("keydown", onChoice);
  choose(stepToBlame(data).key);
}

/** The first cause names the process that went wrong first, which is where to look. */
function stepToBlame({ sessions, causes, checks = [] }) {
  const all = sessions.flatMap((session) => session.steps);
  const blamed = all.find((step) => causes?.[0].includes(`${step.name} (${step.pid})`));
  const checked = checks.filter(([status]) => isProblem(status))
    .map((check) => all.find((step) => step.key === check.at(-1)));
  return blamed ?? checked.find(Boolean) ?? all[0];
}

function stepDetails({ pid, name, outcome, gas, tx, told = [], tables = {} }) {
  const receipt = tx && ["Receipt", [["transaction", tx], ["outcome", outcome], ["billed", gas]]];
  return [
    html("h4", {}, `${pid} ${name} `, html("span", { class: `badge ${outcome}` }, outcome),
      html("small", {}, gas)),
    ...told.map((line) => html("p", {}, prose(line))),
    html("div", { class: "documents" }, [...Object.entries(tables), receipt].filter(Boolean)
      .map(valuesTable)),
    html("p", { class: "muted" }, !tx && "It has no receipt."),
  ];
}

function valuesTable([title, rows]) {
  const isOutcomes = title === "Rules" || title === "Requests";
  const tone = (value) => (title === "Rules" ? { true: "valid", false: "invalid" }[value] : "");
  return html("table", { class: isOutcomes ? "values outcomes" : "values" },
    html("caption", {}, title),
    rows.map(([name, value]) =>
      html("tr", {}, html("th", {}, name), html("td", { class: tone(value) }, value))));
}

function pathTaken(session) {
  const diagram = copyOf(`graph-${session.graph}`);
  if (!diagram) return null;
  markPath(diagram, session);
  return html("figure", {}, html("figcaption", {}, session.name), diagram);
}

function markPath(diagram, session) {
  for (const edge of diagram.querySelectorAll(".edge")) {
    if (!session.links.includes(edge.dataset.link)) continue;
    edge.classList.add("taken");
    diagram.querySelector(".node").before(edge); // above the others on its rail
  }
  for (const node of diagram.querySelectorAll(".node")) {
    if (!Object.hasOwn(session.visits, node.dataset.step)) continue;
    const [outcome, runs] = session.visits[node.dataset.step];
    const last = session.steps.findLast((step) => step.name === node.dataset.step);
    node.classList.add(outcome);
    if (last) node.dataset.process = last.key;
    const x = node.querySelector("rect").getAttribute("x");
    if (runs > 1) node.append(svg("text", { class: "runs", x, y: -19 }, `×${runs}`));
  }
}
