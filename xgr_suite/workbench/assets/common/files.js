// The project's files: listing, importing, copying and removing them.

import { ask } from "./dialogs.js";
import { menu } from "./menu.js";
import { go, link, redraw } from "./pages.js";
import { get, post, remove } from "./server.js";
import { badge, box, count, fileName, hint, muted, notify, on, primary, table } from "./widgets.js";

export function open({ kind, path, table: sheet }) {
  if (kind === "result" || kind === "exploration") return [kind, { file: path }];
  if (kind === "sheet" || (kind === "suite" && sheet)) return ["sheet", { path }];
  return [kind === "suite" ? "suite" : "process", { path }];
}

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

export function importer(label) {
  const accept = ".json,.yaml,.yml,.csv,.tsv,.xlsx,.sol";
  const picker = html("input", { type: "file", hidden: "", multiple: "", accept });
  on(picker, "change", async () => {
    const [files, entries] = [[...picker.files], []];
    picker.value = "";
    for (const file of files) {
      entries.push(await post("/import", { name: file.name, content: await base64(file) }));
    }
    if (entries.length === 1 && entries[0].kind !== "contract") return go(...open(entries[0]));
    notify(`Imported ${count(entries.length, "file")}.`);
    redraw();
  });
  return html(
    "span",
    {},
    picker,
    primary(label, () => picker.click()),
  );
}

export async function removeFile(path, title = `Remove ${fileName(path)}?`) {
  const note = hint("It is moved to `.xgr-suite/removed`.");
  if (await ask(title, note, "Remove", () => remove("/file", { path }))) redraw();
}

export const rowMenu = (name, items) =>
  menu("⋯", items, { class: "icon", "aria-label": `Actions for ${name}` });

/** Gives a function that shows how a test fared when it last ran. */
export async function lastRuns() {
  const runs = (await get("/results")).filter((run) => run.scope === "whole");
  return ({ path }) => {
    const run = runs.find(({ tests }) => Object.hasOwn(tests, path));
    return run ? link(badge(run.tests[path]), "result", { file: run.file }) : muted("not run");
  };
}

/** `about(file)` fills the second column, and `actions(file)` adds to each row's menu. */
export function fileTable(files, column, about, actions = () => []) {
  function row(file) {
    const name = file.title || fileName(file.path);
    const duplicate = async () =>
      go(...open({ ...file, path: await post("/copies", { path: file.path }) }));
    return [
      [link(name, ...open(file)), box("muted value", file.table || file.path)],
      file.kind === "unreadable" ? badge("failed", "unreadable") : about(file),
      rowMenu(name, [
        ...actions(file),
        !file.table && ["Duplicate", duplicate],
        ["Remove", () => removeFile(file.path)],
      ]),
    ];
  }
  return table({ Name: "", [column]: "150px", "": "56px" }, files.map(row));
}
