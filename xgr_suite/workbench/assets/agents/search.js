// Finding rows of a sheet by their words or their status, and replacing the words.

import { bar, button, count, figure, input, muted, notify, on, select } from "../common/widgets.js";

const STATUSES = [["", "Any status"], "passed", "failed", "pending", "error", "skipped", "not run"];
const STAND_IN = /(HIDDEN_[0-9a-f]{8})/;

export function sheetSearch(book, onChange) {
  const words = input("Search", { type: "search", placeholder: "Search, or /pattern/" });
  const replacement = input("Replace with", { placeholder: "Replace with" });
  const status = select("Status", STATUSES);
  const tally = muted();
  let [pattern, isPattern] = [null, false];

  function compile() {
    const [, source, flags] = words.value.match(/^\/(.+)\/([isu]*)$/) ?? [];
    words.ariaInvalid = null;
    isPattern = Boolean(source);
    try {
      const literal = words.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      pattern = words.value ? new RegExp(source ?? literal, source ? `g${flags}` : "gi") : null;
    } catch {
      [pattern, words.ariaInvalid] = [/(?!)/g, "true"];
    }
  }

  const isMatch = (text) => pattern !== null && text.search(pattern) >= 0;
  const isWanted = ({ row }) =>
    (!pattern || row.cells.some(isMatch)) &&
    (!status.value || (book.outcome(row)?.status ?? "not run") === status.value);

  function rows() {
    const all = book.tab.rows;
    const shown = all.map((row, position) => ({ row, position })).filter(isWanted);
    const part = shown.length < all.length ? `${figure(shown.length)} of ` : "";
    tally.textContent = part + count(all.length, "row");
    return shown;
  }
  const keys = () => rows().map(({ row }) => row.key);

  function replaceAll() {
    if (!pattern) return words.focus();
    const text = isPattern ? replacement.value : () => replacement.value;
    // A secret's stand-in must come back whole, or the secret would be lost.
    const rewrite = (cell) =>
      cell
        .split(STAND_IN)
        .map((part, n) => (n % 2 ? part : part.replace(pattern, text)))
        .join("");
    notify(`Changed ${count(book.replace(keys(), rewrite), "cell")}.`);
  }

  function refresh() {
    compile();
    onChange();
  }
  on(words, "input", refresh);
  on(status, "change", refresh);
  return {
    element: bar(words, replacement, button("Replace all", replaceAll), status),
    tally,
    rows,
    keys,
    isMatch,
    isNarrowed: () => Boolean(pattern || status.value),
    clear() {
      words.value = status.value = "";
      refresh();
    },
  };
}
