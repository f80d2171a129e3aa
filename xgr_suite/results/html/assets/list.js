// The list of cases with its filters, the sections, and printing.

const PAGE = 100;
const PRINTED_ROWS = 500;
const PRINTED_PROBLEMS = 10;
const ORDERS = {
  problems: (a, b) => isProblem(b.status) - isProblem(a.status),
  run: () => 0,
  slowest: (a, b) => b.ms - a.ms,
};

const cases = JSON.parse(byId("index").textContent);
cases.forEach((entry, index) => (entry.position = index + 1));
// A line for each case, parsed only when that case is opened.
const details = byId("details").textContent.trim().split("\n");
const [filters, list] = [byId("filters"), byId("list")];
let matching = [];

function rowOf(entry) {
  if (entry.row) return entry.row;
  entry.row = html("details", { class: "case", id: `case-${entry.position}` },
    html("summary", {},
      html("span", { class: `badge ${entry.status}` }, entry.status),
      html("span", { class: "title" }, entry.title,
        entry.flaky && html("span", { class: "badge pending" }, "flaky"),
        entry.cause && html("span", { class: "muted clipped" }, prose(entry.cause))),
      html("span", { class: "muted figure", title: "Checks passed" }, entry.checks),
      html("span", { class: "muted figure" }, entry.time),
      html("a", { class: "figure", href: `#case-${entry.position}` }, `#${entry.position}`)));
  entry.row.addEventListener("toggle", () => entry.row.open && open(entry));
  return entry.row;
}

function open(entry) {
  const row = rowOf(entry);
  if (row.children.length === 1) row.append(caseBody(JSON.parse(details[entry.position - 1])));
  row.open = true;
}

function show(count) {
  const shown = matching.slice(0, count);
  list.replaceChildren(...shown.map(rowOf));
  list.hidden = !shown.length;
  byId("more").hidden = shown.length === matching.length;
  const [some, all] = [shown, matching].map((entries) => entries.length.toLocaleString("en"));
  const which = matching.length < cases.length ? "matching cases" : "cases";
  byId("shown").textContent = shown.length ? `${some} of ${all} ${which}` : "No case matches.";
}

function filter() {
  const { status, search, tag, order } = Object.fromEntries(new FormData(filters));
  const words = search.toLowerCase().split(/\s+/);
  matching = cases
    .filter((entry) => !status || entry.status === status)
    .filter((entry) => !tag || entry.tags.includes(tag))
    .filter((entry) => words.every((word) => entry.words.includes(word)))
    .sort(ORDERS[order]);
  show(PAGE);
}

function followLink() {
  const entry = cases[location.hash.match(/^#case-(\d+)$/)?.[1] - 1];
  const sections = [...document.querySelectorAll("main > section")];
  const current = sections.find((section) => `#${section.id}` === location.hash) ?? sections[0];
  for (const section of sections) section.classList.toggle("away", section !== current);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${current.id}` ? "page" : null;
  }
  if (!entry) return scrollTo(0, 0);
  if (!matching.includes(entry)) {
    filters.reset();
    filter();
  }
  show(Math.max(list.children.length, matching.indexOf(entry) + 1));
  open(entry);
  entry.row.scrollIntoView();
}

filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => show(list.children.length + 5 * PAGE));
for (const button of document.querySelectorAll("[data-tag]")) {
  button.addEventListener("click", () => {
    filters.reset();
    filters.elements.tag.value = button.dataset.tag;
    filter();
  });
}
for (const text of document.querySelectorAll(".prose")) text.replaceChildren(...prose(text.textContent));

byId("theme").addEventListener("click", () => {
  const page = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  page.dataset.theme = (page.dataset.theme ?? system) === "dark" ? "light" : "dark";
});

// Paper cannot be clicked, so it gets more rows, and the first problems opened.
addEventListener("beforeprint", () => {
  const count = list.children.length;
  const problems = matching.filter((entry) => isProblem(entry.status)).slice(0, PRINTED_PROBLEMS);
  const closed = problems.filter((entry) => !entry.row?.open);
  show(Math.max(count, PRINTED_ROWS));
  closed.forEach(open);
  addEventListener("afterprint", () => {
    for (const entry of closed) entry.row.open = false;
    show(count);
  }, { once: true });
});

addEventListener("hashchange", followLink);
filter();
followLink();
if (!location.hash && matching.length && isProblem(matching[0].status)) open(matching[0]);
