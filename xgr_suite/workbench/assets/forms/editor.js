// The editor of one file: its forms, its source, its faults, and saving it.

import { unlessChangedOnDisk } from "../common/dialogs.js";
import { get, post, put } from "../common/server.js";
import { tabs } from "../common/tabs.js";
import { button, card, count, fill, guarded, input, on, problem } from "../common/widgets.js";
import { Draft } from "./draft.js";
import { Form } from "./form.js";

const INSPECTION_PAUSE_MS = 150;
const MOST_FAULTS = 20;

/** Fires `inspect` when `found` has been brought up to date, and `save`. */
export class Editor extends EventTarget {
  found = { faults: [], bundles: {}, aliases: [] };
  #state = html("span", { class: "muted state", role: "status" });
  #faults = html("div", { class: "faults", role: "status", "aria-label": "Mistakes" });
  #forms = new Map();
  #saved;
  #timer;

  static async open(path, wishes) {
    const editor = new Editor(await get("/file", { path }));
    await Promise.all([editor.#hasData() && editor.draft.parse(), editor.#inspect()]);
    const { save, isDirty, isOutdated } = editor;
    Object.assign(wishes, { save, isDirty, isOutdated, settled: () => editor.draft.settled() });
    return editor;
  }

  constructor(saved) {
    super();
    [this.#saved, this.path, this.draft] = [saved, saved.path, new Draft(saved.path, saved.text)];
    on(this.draft, "change", () => {
      this.#state.textContent = this.isDirty() ? "Unsaved changes" : "";
      clearTimeout(this.#timer);
      this.#timer = setTimeout(
        guarded(() => this.#inspect()),
        INSPECTION_PAUSE_MS,
      );
    });
  }

  #hasData = () => /\.(json|ya?ml)$/i.test(this.path);
  isDirty = () => this.draft.text !== this.#saved.text;
  isOutdated = async () =>
    (await get("/file", { path: this.path })).version !== this.#saved.version;

  /** Resolves to whether the file now holds what is shown. */
  save = async () => {
    await this.draft.settled();
    return (
      !this.isDirty() ||
      unlessChangedOnDisk(async () => {
        this.#saved = await put("/file", { ...this.#saved, text: this.draft.text });
        this.#state.textContent = this.isDirty() ? "Unsaved changes" : "Saved";
        this.dispatchEvent(new Event("save"));
      })
    );
  };

  actions() {
    const undo = () => this.draft.undo().then(this.tabs.reload);
    return [this.#state, button("Undo", undo), button("Save", this.save, { title: "Ctrl+S" })];
  }

  formTab(name, layout) {
    this.#forms.set(name, new Form(this.draft, layout));
    return [
      name,
      async () => {
        const form = this.#forms.get(name);
        await this.draft.parse();
        form.draw();
        form.mark(this.found.faults);
        return form.element;
      },
    ];
  }

  sourceTab() {
    return [
      "Source",
      async () => {
        await this.draft.settled().catch(() => {});
        const area = input("Source", { class: "source", wrap: "off" }, this.draft.text, "textarea");
        const ending = this.draft.text.includes("\r\n") ? "\r\n" : "\n";
        return on(area, "input", () => this.draft.retype(area.value.replaceAll("\n", ending)));
      },
    ];
  }

  card(panels) {
    this.tabs = tabs("Editor", panels);
    if (this.draft.problem) this.tabs.show("Source");
    return card("Editor", "editor", this.tabs.element, this.#faults);
  }

  async #inspect() {
    const { path, text } = this.draft;
    const found = await post("/draft/inspect", { path, text });
    if (text !== this.draft.text) return;
    const namesOf = ({ bundles }) => JSON.stringify(bundles);
    const hasNewNames = namesOf(found) !== namesOf(this.found);
    this.found = { ...found, faults: found.faults.map(located) };
    const form = this.#forms.get(this.tabs?.current());
    if (hasNewNames) form?.draw();
    form?.mark(this.found.faults);
    this.#listFaults();
    this.dispatchEvent(new Event("inspect"));
  }

  #listFaults() {
    const { faults } = this.found;
    const entry = (fault) => {
      const isHere = fault.place.startsWith(this.path);
      const callout = problem({ ...fault, place: isHere ? "" : fault.place });
      const show = () => this.#goTo(fault);
      if (isHere && fault.line) callout.prepend(button("Show", show, { class: "link" }));
      return callout;
    };
    const rest = faults.length - MOST_FAULTS;
    fill(
      this.#faults,
      !faults.length && html("p", { class: "passed" }, "✓ No mistakes in this file"),
      faults.slice(0, MOST_FAULTS).map(entry),
      rest > 0 && html("p", { class: "muted" }, `… and ${count(rest, "other")}`),
    );
  }

  async #goTo({ field, line }) {
    const current = this.tabs.current();
    for (const name of current === "Source" || !field ? [] : [current, ...this.#forms.keys()]) {
      const form = this.#forms.get(name);
      if (name !== current) form.draw();
      if (!form?.shows(field)) continue;
      await this.tabs.show(name);
      return form.focus(field);
    }
    await this.tabs.show("Source");
    const area = this.tabs.panel.firstChild;
    const lines = area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    area.focus();
    area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    area.scrollTop = (area.scrollHeight * (line - 1)) / lines.length - area.clientHeight / 2;
  }
}

/** A place reads `file:line:column (steps[0].payload)`. */
function located(fault) {
  const [, line, field] = fault.place.match(/:(\d+):\d+(?: \((.*?)(?: > .*)?\))?$/) ?? [];
  return { ...fault, line: Number(line), field };
}
