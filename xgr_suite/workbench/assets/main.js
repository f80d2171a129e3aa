// The shell: which page is shown, and the keys that work on all of them.

import { agentsPage } from "./agents/list.js";
import { playgroundPage } from "./agents/playground.js";
import { sheetPage } from "./agents/sheet.js";
import { suitePage } from "./agents/suite.js";
import { ask } from "./common/dialogs.js";
import { link, page } from "./common/pages.js";
import { get, vocabulary } from "./common/server.js";
import { fill, guarded, problem } from "./common/widgets.js";
import { processesPage } from "./processes/list.js";
import { processPage } from "./processes/process.js";
import { referencePage } from "./reference.js";
import { explorationPage } from "./results/exploration.js";
import { historyPage } from "./results/history.js";
import { reportPage } from "./results/report.js";
import { settingsPage } from "./settings.js";

/** By name: what builds the page, and the section that it belongs to. */
const PAGES = {
  processes: [processesPage, "processes"],
  process: [processPage, "processes"],
  agents: [agentsPage, "agents"],
  suite: [suitePage, "agents"],
  sheet: [sheetPage, "agents"],
  playground: [playgroundPage, "agents"],
  results: [historyPage, "results"],
  result: [reportPage, "results"],
  exploration: [explorationPage, "results"],
  settings: [settingsPage, "settings"],
  api: [referencePage, "api"],
};
let shown;

async function navigate() {
  if (location.hash === shown) return;
  await page.settled?.().catch(() => {});
  const warning = html("p", {}, "Your changes will be lost.");
  if (page.isDirty?.() && !(await ask("Leave without saving?", warning, "Leave"))) {
    return history.replaceState(null, "", shown);
  }
  await show();
}

async function show() {
  shown = location.hash;
  const [visit, main] = [Symbol(), byId("page")];
  const [name, query] = shown.slice(2).split("?");
  const [build, section] = Object.hasOwn(PAGES, name) ? PAGES[name] : PAGES.processes;
  for (const tab of document.querySelectorAll(".top nav a")) {
    tab.ariaCurrent = tab.hash === `#/${section}` ? "page" : null;
  }
  for (const key of Object.keys(page)) delete page[key];
  page.visit = visit;
  byId("notices").querySelector("[role=alert]")?.remove();
  fill(main, html("p", { class: "muted loading" }, "Loading…"));
  const wishes = {};
  let content;
  try {
    const project = await get("/project");
    byId("project").textContent = project.name;
    const built = await build(project, Object.fromEntries(new URLSearchParams(query)), wishes);
    content = [project.problem && name !== "settings" && problem(project.problem), built];
  } catch (error) {
    const back = link("Back to the list", section);
    content = [html("h1", {}, "This cannot be opened"), problem(error), back];
  }
  if (visit !== page.visit) return;
  Object.assign(page, wishes);
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · xgr-suite`;
  (main.querySelector("[data-first]") ?? main).focus();
}

function onShortcut(event) {
  const work = (event.ctrlKey || event.metaKey) && { s: page.save, Enter: page.run }[event.key];
  if (!work || document.querySelector("dialog")) return;
  event.preventDefault();
  // A field hands in its text when it is left.
  const focused = document.activeElement;
  focused.blur();
  focused.focus();
  guarded(work)();
}

async function catchUpWithDisk() {
  const isOutdated = await page.isOutdated?.().catch(() => false);
  if (isOutdated && !page.isDirty()) await show();
}

// The report's own templates made this markup; nothing of the user's is in it.
byId("parts").innerHTML = vocabulary.drawingParts;
addEventListener("hashchange", navigate);
addEventListener("redraw", show);
addEventListener("focus", catchUpWithDisk);
addEventListener("beforeunload", (event) => page.isDirty?.() && event.preventDefault());
addEventListener("keydown", onShortcut);
show();
