// One opened case: its causes, checks, timeline, the chosen process, and the path taken.

const MARKS = { passed: "✓", failed: "✗", pending: "?", error: "!", skipped: "–" };
const CHECKS_UNFOLDED = 6;
const isProblem = (status) => status !== "passed" && status !== "skipped";

function caseBody(data) {
  const { causes = [], error = [], notes = [], checks = [], planChecks = [] } = data;
  const open = checks.filter(([status]) => isProblem(status));
  const rest = checks.filter(([status]) => !isProblem(status));
  const body = html("div", { class: "body" },
    error.length && html("div", { class: "callout error" }, error.map((line) => html("p", {}, line))),
    causes.length && html("div", { class: "callout failed" }, causes.map((cause, index) =>
      html("p", {}, html("b", {}, index ? "Then " : "Cause "), prose(cause)))),
    open.length && checksTable(open.slice(0, CHECKS_UNFOLDED)),
    folded("More that did not pass", open.slice(CHECKS_UNFOLDED)),
    folded(open.length ? "Other checks" : "Checks", rest),
    folded("The plans' own checks, not counted", planChecks));
  if (data.conversation) body.append(conversation(data.conversation));
  if (data.ticks) addSessions(body, data, open);
  body.append(...[...notes, data.place].map((note) => html("p", { class: "muted note" }, note)));
  return body;
}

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

function addSessions(body, data, openChecks) {
  const steps = new Map(data.sessions.flatMap((s) => s.steps).map((step) => [step.key, step]));
  const inspector = html("div", { class: "inspector" });
  body.append(
    html("h3", {}, "Timeline ",
      html("small", {}, "A column for each moment, not to scale. ",
        html("span", { class: "screen" }, "Choose a process to see its values."))),
    html("div", { class: "scrolls" }, timeline(data)),
    inspector,
    html("h3", {}, "Path taken"),
    html("div", { class: "paths" }, data.sessions.map(pathTaken)),
    copyOf("legend"));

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

  // The first cause names the process that went wrong first, which is where to look.
  const all = [...steps.values()];
  const blamed = all.find((step) => data.causes?.[0].includes(`${step.name} (${step.pid})`));
  const checked = openChecks.map((check) => check.at(-1)).find((key) => steps.has(key));
  choose(blamed?.key ?? checked ?? all[0].key);
}

function stepDetails({ pid, name, outcome, gas, tx, told = [], tables = {} }) {
  return [
    html("h4", {}, `${pid} ${name} `, html("span", { class: `badge ${outcome}` }, outcome),
      html("small", {}, gas)),
    ...told.map((line) => html("p", {}, prose(line))),
    html("div", { class: "documents" }, Object.entries(tables).map(valuesTable)),
    html("p", { class: "muted value" }, tx ? `transaction ${tx}` : "no transaction"),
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
  return html("figure", {}, html("figcaption", {}, session.name), diagram);
}
