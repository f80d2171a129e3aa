// A grid that draws only the rows in view, so that its length does not matter.

import { badge, fill, input, on } from "../common/widgets.js";
import { asCell, cellsIn } from "./clipboard.js";

const ROW_HEIGHT = 32;
const SPARE_ROWS = 8;
const LEADING_WIDTHS = [54, 88];
const REPLY_WIDTH = 200;
const OFF = /^(no|n|false|0|off)$/i;

/** `search.rows()` gives the rows to show with their positions. `onChoice` hears of a new row. */
export function grid(book, search, onChoice) {
  const head = html("div", { role: "row", class: "cells header" });
  const body = html("div", { role: "rowgroup", class: "rows" });
  const attributes = { role: "grid", class: "grid", tabindex: 0, "aria-label": "Rows" };
  const element = html("div", attributes, head, body);
  const at = { row: 0, column: 0 };
  let [rows, editor, announced] = [[], null];
  const current = () => rows[at.row]?.row;
  const isSwitch = (column) => book.tab.roles[column] === "execute";
  const write = (text) => book.setCells([current().key], { [at.column]: text });

  function cell(text, row, column) {
    const isChosen = row === at.row && column === at.column;
    const own = { role: "gridcell", id: `cell-${row}-${column}`, "aria-selected": isChosen };
    if (isSwitch(column)) {
      const state = { role: "checkbox", "aria-checked": !OFF.test(text), "aria-label": "Execute" };
      return html("div", own, html("span", state));
    }
    return html("div", { ...own, class: search.isMatch(text) ? "match" : "" }, text.slice(0, 300));
  }

  function line({ row, position }, index) {
    const outcome = book.outcome(row);
    const isOff = OFF.test(row.cells[book.columnOf("execute")] ?? "");
    const names = [
      "cells",
      index === at.row && "current",
      isOff && "off",
      outcome?.isStale && "stale",
    ];
    const why = outcome?.isStale ? "The row has changed since this run." : (outcome?.cause ?? "");
    return html(
      "div",
      {
        role: "row",
        "aria-rowindex": index + 2,
        class: names.filter(Boolean).join(" "),
        style: `top: ${index * ROW_HEIGHT}px`,
      },
      html("div", { role: "rowheader", class: "muted figure" }, `${position + 1}`),
      html(
        "div",
        { role: "gridcell", class: "told", title: why },
        outcome && badge(outcome.status),
      ),
      row.cells.map((text, column) => cell(text, index, column)),
      html("div", { role: "gridcell", class: "told muted" }, outcome?.reply || outcome?.cause),
    );
  }

  function drawRows() {
    if (editor) return;
    const first = Math.max(Math.floor(element.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const shown = rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const none = !rows.length && html("p", { class: "muted none" }, "There is no row to show.");
    fill(
      body,
      shown.map((entry, n) => line(entry, first + n)),
      none,
    );
    element.setAttribute("aria-activedescendant", `cell-${at.row}-${at.column}`);
    if (announced !== current()?.key) onChoice((announced = current()?.key));
  }

  function draw() {
    const [{ headers }, key] = [book.tab, current()?.key];
    rows = search.rows();
    const moved = rows.findIndex(({ row }) => row.key === key);
    at.row = moved < 0 ? within(at.row, rows.length) : moved;
    at.column = within(at.column, headers.length);
    const widths = [...columnWidths(book.tab), REPLY_WIDTH];
    const tracks = [
      ...LEADING_WIDTHS.map((px) => `${px}px`),
      ...widths.map((px) => `minmax(${narrowest(px)}px, ${px}fr)`),
    ];
    element.style.setProperty("--columns", tracks.join(" "));
    element.style.setProperty(
      "--width",
      `${[...LEADING_WIDTHS, ...widths.map(narrowest)].reduce((a, b) => a + b)}px`,
    );
    element.ariaRowCount = rows.length + 1;
    body.style.height = `${rows.length * ROW_HEIGHT}px`;
    const titles = ["#", "Status", ...headers, "What came back"];
    fill(
      head,
      titles.map((name) => html("div", { role: "columnheader" }, name)),
    );
    drawRows();
  }

  function choose(row, column = at.column) {
    [at.row, at.column] = [within(row, rows.length), within(column, book.tab.headers.length)];
    const [top, room] = [at.row * ROW_HEIGHT, element.clientHeight - 2 * ROW_HEIGHT];
    element.scrollTop = Math.min(Math.max(element.scrollTop, top - room), top);
    drawRows();
    if (at.column === 0) element.scrollLeft = 0;
    byId(`cell-${at.row}-${at.column}`)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function edit(typed) {
    const [row, { column }] = [current(), at];
    if (!row) return;
    if (isSwitch(column))
      return [undefined, " "].includes(typed) && write(OFF.test(row.cells[column]) ? "YES" : "NO");
    choose(at.row);
    const area = input(book.tab.headers[column], {}, typed ?? row.cells[column], "textarea");
    function finish(isKept) {
      if (editor !== area) return;
      editor = null;
      if ([area, document.body].includes(document.activeElement))
        element.focus({ preventScroll: true });
      if (isKept && area.value !== row.cells[column])
        book.setCells([row.key], { [column]: area.value });
      else drawRows();
    }
    on(area, "blur", () => finish(true));
    on(area, "keydown", (event) => {
      const { key, shiftKey, ctrlKey, metaKey } = event;
      const isDone = key === "Tab" || (key === "Enter" && !shiftKey && !ctrlKey && !metaKey);
      if (event.isComposing || (!isDone && key !== "Escape")) return;
      event.preventDefault();
      event.stopPropagation();
      finish(isDone);
      if (key === "Tab") choose(at.row, column + (shiftKey ? -1 : 1));
    });
    byId(`cell-${at.row}-${column}`).append((editor = area));
    area.focus();
  }

  function onKey(event) {
    const { row, column } = at;
    const page = Math.floor(element.clientHeight / ROW_HEIGHT) - 1;
    const moves = {
      ArrowDown: [row + 1],
      ArrowUp: [row - 1],
      PageDown: [row + page],
      PageUp: [row - page],
      ArrowRight: [row, column + 1],
      ArrowLeft: [row, column - 1],
      Home: [row, 0],
      End: [row, Infinity],
    };
    const clear = () => current() && write("");
    const plain = { Enter: edit, F2: edit, Delete: clear, Backspace: clear };
    const held = {
      Home: () => choose(0),
      End: () => choose(Infinity),
      z: book.undo,
      y: book.redo,
      Z: book.redo,
    };
    const { key } = event;
    const alone =
      plain[key] ??
      (moves[key] ? () => choose(...moves[key]) : key.length === 1 && (() => edit(key)));
    const work = event.ctrlKey || event.metaKey ? held[key] : alone;
    if (editor || !work) return;
    event.preventDefault();
    work();
  }

  function onPress(event) {
    const pressed = event.target.closest(".cells");
    if (!pressed || event.target === editor) return;
    event.preventDefault();
    const column =
      [...pressed.children].indexOf(event.target.closest(".cells > div")) - LEADING_WIDTHS.length;
    const isEditable = column >= 0 && column < book.tab.headers.length;
    element.focus({ preventScroll: true });
    choose(pressed.ariaRowIndex - 2, isEditable ? column : at.column);
    const isAsked = isSwitch(column) ? event.target.role === "checkbox" : event.detail === 2;
    if (isEditable && isAsked) edit();
  }

  /** Browsers send these to the body when what has the focus is no text field. */
  function onClipboard(event) {
    if (!element.isConnected) return document.removeEventListener(event.type, onClipboard);
    if (document.activeElement !== element) return;
    event.preventDefault();
    const data = event.clipboardData;
    if (event.type === "copy")
      return data.setData("text/plain", asCell(current()?.cells[at.column] ?? ""));
    book.paste(
      rows.slice(at.row).map(({ row }) => row.key),
      at.column,
      cellsIn(data.getData("text/plain")),
    );
  }

  on(element, "scroll", drawRows);
  on(element, "keydown", onKey);
  on(body, "mousedown", onPress);
  for (const type of ["copy", "paste"]) document.addEventListener(type, onClipboard);

  function goTo(key, column) {
    choose(
      rows.findIndex(({ row }) => row.key === key),
      column,
    );
    element.focus();
  }
  return { element, draw, current, goTo, column: () => at.column };
}

const narrowest = (width) => Math.min(width, Math.max(width * 0.7, 120));
const within = (index, length) => Math.max(Math.min(index, length - 1), 0);

function columnWidths({ headers, rows }) {
  const sample = rows.slice(0, 200);
  return headers.map((header, column) => {
    const longest = Math.max(header.length, ...sample.map((row) => row.cells[column].length));
    return Math.min(Math.max(longest * 7 + 24, 64), 260);
  });
}
