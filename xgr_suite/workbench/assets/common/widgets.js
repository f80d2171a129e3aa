// Small parts that every page uses. `html`, `byId` and `prose` come from the report's script.

const NOTICE_MS = 3000;

export const figure = (number) => number.toLocaleString("en");
export const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const fileName = (path) => path.split("/").at(-1);
export const filesNamed = (paths) => (paths.length === 1 ? paths[0] : count(paths.length, "file"));
export const unique = (items) => [...new Set(items)];
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

export const box = (names, ...children) => fill(html("div", { class: names }), children);
export const bar = (...children) => box("bar", children);
export const spring = () => html("span", { class: "spring" });
export const muted = (...children) => html("span", { class: "muted" }, ...children);
export const hint = (text) => html("p", { class: "muted hint" }, prose(text));
export const badge = (tone, label = tone) => html("span", { class: `badge ${tone}` }, label);
export const card = (label, names, ...children) =>
  fill(html("section", { class: `card ${names}`, "aria-label": label }), children);

export const heading = (title, about, ...actions) =>
  box(
    "bar head",
    box("spring", html("h1", {}, title), html("p", { class: "muted" }, about)),
    actions,
  );

export const empty = (title, advice, ...actions) =>
  box("empty", html("b", {}, title), hint(advice), actions);

/** `columns` gives each heading its width. */
export function table(columns, rows) {
  const head = ([name, width]) => html("th", width ? { style: `width: ${width}` } : {}, name);
  const line = (cells) =>
    html(
      "tr",
      {},
      cells.map((cell) => fill(html("td"), cell)),
    );
  const top = html("thead", {}, html("tr", {}, Object.entries(columns).map(head)));
  return html("table", { class: "card listing" }, top, html("tbody", {}, rows.map(line)));
}

export function problem({ message, place, remedy, level = "error" }) {
  return box(
    `callout problem ${level === "error" ? "failed" : "pending"}`,
    html("p", {}, prose(capital(message))),
    remedy && hint(remedy),
    place && html("p", { class: "muted value" }, place),
  );
}

/** An error stays until it is dismissed. */
export function notify(what) {
  const isError = what instanceof Error;
  const notice = html("div", { class: "notice card", role: isError ? "alert" : "status" });
  if (isError)
    fill(
      notice,
      problem(what),
      icon("✕", "Dismiss", () => notice.remove()),
    );
  else fill(notice, html("p", {}, what));
  if (!isError) setTimeout(() => notice.remove(), NOTICE_MS);
  fill(byId("notices"), notice);
}

/** A handler whose failure is shown to the user. */
export const guarded =
  (work) =>
  async (...given) => {
    try {
      return await work(...given);
    } catch (error) {
      notify(error);
    }
  };

export function on(element, event, work) {
  element.addEventListener(event, guarded(work));
  return element;
}

/** It stays focusable while busy, which `disabled` would not allow. */
export function button(label, work, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  return on(element, "click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await work();
    } finally {
      element.ariaBusy = null;
    }
  });
}

export const primary = (label, work, attributes) =>
  button(label, work, { class: "primary", ...attributes });

export const icon = (sign, label, work, attributes) =>
  button(sign, work, { class: "icon", title: label, "aria-label": label, ...attributes });

export function input(label, attributes = {}, value = "", tag = "input") {
  const settings = { "aria-label": label, autocomplete: "off", spellcheck: "false", ...attributes };
  return Object.assign(html(tag, settings), { value });
}

/** Options are texts, or pairs of a value and its label. */
export function select(label, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const option = ([value, text]) => new Option(text, value, false, value === chosen);
  return html("select", { "aria-label": label }, pairs.map(option));
}

let lists = 0;

/** The field, and a list of values that it offers. */
export function offering(field, values = []) {
  if (!values.length) return field;
  field.setAttribute("list", `offers-${++lists}`);
  const options = unique(values).map((value) => html("option", { value }));
  return [field, html("datalist", { id: `offers-${lists}` }, options)];
}

export const labelled = (label, control) =>
  html("label", { class: "labelled" }, html("span", {}, label), control);
