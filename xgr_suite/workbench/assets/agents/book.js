// A sheet's unsaved state. Rows are never changed in place, so a step back is one array.

import { put, vocabulary } from "../common/server.js";

const UNDO_STEPS = 200;
// Other spellings are recognised once the sheet has been saved.
const roleOf = (header) => (vocabulary.columns.includes(header) ? header : "");

/** Fires `change`, with who made it as its detail. A row keeps its `key` through edits. */
export class Book extends EventTarget {
  #past = [];
  #future = [];
  #outcomes = new Map();
  #sources = new Map();
  #keys = 0;
  current = 0;

  constructor({ tabs, ...sheet }) {
    super();
    this.sheet = sheet;
    this.tabs = this.saved = tabs.map((tab) => ({
      ...tab,
      rows: tab.rows.map(({ cells }) => this.#newRow(cells)),
    }));
    this.#noteSources(this.saved, tabs);
  }

  #newRow = (cells) => ({ cells, key: ++this.#keys });

  /** Where each row stands in the file, so that saving can copy it if it is unchanged. */
  #noteSources(tabs, stored) {
    const pairs = tabs.flatMap((tab, n) =>
      tab.rows.map(({ key }, r) => [key, stored[n]?.rows[r]?.source]),
    );
    this.#sources = new Map(pairs);
  }

  get tab() {
    return this.tabs[this.current];
  }

  get isDirty() {
    return this.tabs !== this.saved;
  }

  /** The saved rows in the order in which a run numbers its cases. */
  get cases() {
    return this.saved.filter((tab) => tab.holdsCases).flatMap((tab) => tab.rows);
  }

  columnOf = (role) => this.tab.roles.indexOf(role);
  row = (key) => this.tab.rows.find((row) => row.key === key);

  note(row, outcome) {
    if (row) this.#outcomes.set(row.key, { ...outcome, cells: row.cells });
  }

  /** An outcome is stale once a column that a run reads has been edited. */
  outcome = (row) => {
    const outcome = this.#outcomes.get(row.key);
    if (!outcome || outcome.cells === row.cells) return outcome;
    const differs = (role, n) => role && row.cells[n] !== (outcome.cells[n] ?? "");
    return this.tab.roles.some(differs) ? { ...outcome, isStale: true } : outcome;
  };

  /** Drops what was said of rows that could not be read. */
  forgetFaults() {
    for (const [key, { result }] of this.#outcomes) if (!result) this.#outcomes.delete(key);
  }

  #show(tabs, by) {
    this.tabs = tabs;
    this.dispatchEvent(new CustomEvent("change", { detail: by }));
  }

  #change(parts, by) {
    this.#past = [...this.#past.slice(-UNDO_STEPS), this.tabs];
    this.#future = [];
    this.#show(this.tabs.with(this.current, { ...this.tab, ...parts }), by);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.tabs);
    this.#show(from.pop());
  }

  undo = () => this.#step(this.#past, this.#future);
  redo = () => this.#step(this.#future, this.#past);

  /** `texts` holds cells by column, or by the name of a column that is then added if need be. */
  setCells(keys, texts, by) {
    const isIndex = (name) => /^\d+$/.test(name);
    const missing = Object.keys(texts).filter((name) => !isIndex(name) && this.columnOf(name) < 0);
    const tab = this.#widened(missing);
    const placed = Object.entries(texts).map(([name, text]) => [
      isIndex(name) ? name : tab.roles.indexOf(name),
      text,
    ]);
    const [chosen, cells] = [new Set(keys), Object.fromEntries(placed)];
    const edited = (row) => ({ ...row, cells: Object.assign([...row.cells], cells) });
    this.#change(
      {
        ...tab,
        rows: tab.rows.map((row) => (chosen.has(row.key) ? edited(row) : row)),
      },
      by,
    );
  }

  #widened(names) {
    const { headers, roles, rows } = this.tab;
    const pad = (row) => ({ ...row, cells: [...row.cells, ...names.map(() => "")] });
    return {
      headers: [...headers, ...names],
      roles: [...roles, ...names.map(roleOf)],
      rows: names.length ? rows.map(pad) : rows,
    };
  }

  addColumn = (name) => this.#change(this.#widened([name]));
  renameColumn(column, name) {
    const { headers, roles } = this.tab;
    this.#change({ headers: headers.with(column, name), roles: roles.with(column, roleOf(name)) });
  }

  removeRow = (key) => this.#change({ rows: this.tab.rows.filter((row) => row.key !== key) });

  #blankCells = () => this.tab.roles.map((role) => (role === "execute" ? "YES" : ""));

  /** Gives the new row's key. A copy leaves out the id, which must be unique. */
  addRowAfter(key, isCopy) {
    const { rows, roles } = this.tab;
    const at = rows.findIndex((row) => row.key === key);
    const copied = isCopy && rows[at]?.cells.map((cell, n) => (roles[n] === "id" ? "" : cell));
    const row = this.#newRow(copied || this.#blankCells());
    this.#change({ rows: rows.toSpliced(at < 0 ? rows.length : at + 1, 0, row) });
    return row.key;
  }

  /** Lays `block` over the rows of `keys` from `column` on. What is left over makes new rows. */
  paste(keys, column, block) {
    const laid = (cells, texts) => cells.map((cell, n) => texts[n - column] ?? cell);
    const byKey = new Map(keys.slice(0, block.length).map((key, n) => [key, block[n]]));
    const rows = this.tab.rows.map((row) =>
      byKey.has(row.key) ? { ...row, cells: laid(row.cells, byKey.get(row.key)) } : row,
    );
    const added = block
      .slice(byKey.size)
      .map((texts) => this.#newRow(laid(this.#blankCells(), texts)));
    this.#change({ rows: rows.concat(added) });
  }

  /** `rewrite` gives a cell's new text. Gives the number of cells that changed. */
  replace(keys, rewrite) {
    const chosen = new Set(keys);
    let changed = 0;
    const rows = this.tab.rows.map((row) => {
      const cells = chosen.has(row.key) ? row.cells.map(rewrite) : row.cells;
      const differing = cells.filter((cell, n) => cell !== row.cells[n]).length;
      changed += differing;
      return differing ? { ...row, cells } : row;
    });
    if (changed) this.#change({ rows });
    return changed;
  }

  async save(flatten) {
    const sent = this.tabs;
    // Reading passes over these, and the rows here must stay in step with the file's.
    const isRow =
      ({ headers }) =>
      ({ cells }) =>
        cells.some((cell) => cell.trim()) && cells.some((cell, n) => cell.trim() !== headers[n]);
    const kept = sent.map((tab) => ({ ...tab, rows: tab.rows.filter(isRow(tab)) }));
    const wire = ({ cells, key }) => ({ cells, source: this.#sources.get(key) ?? 0 });
    const body = { ...this.sheet, tabs: kept.map((tab) => ({ ...tab, rows: tab.rows.map(wire) })) };
    const { tabs, ...sheet } = await put("/sheet", { ...body, flatten });
    this.sheet = sheet;
    this.#noteSources(kept, tabs);
    this.saved = kept.map((tab, n) => ({
      ...tab,
      holdsCases: tabs[n]?.holdsCases,
      roles: tabs[n]?.roles ?? tab.roles,
    }));
    this.#show(this.tabs === sent ? this.saved : this.tabs, "saving");
  }
}
