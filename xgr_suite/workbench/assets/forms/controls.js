// Controls that show one field and change it. Left blank, a field is taken out of the file.

import { box, guarded, icon, input, offering, on, select } from "../common/widgets.js";
import { quoted, written } from "./field.js";

const TYPING_PAUSE_MS = 400;

/** What lets a form find this control again after drawing. */
export const placed = (field, role) => ({
  "data-field": field.id,
  "data-control": `${field.id} ${role}`,
});

/** Hands in what is typed when the field is left, or after a pause if it `canBeUnfinished`. */
function typing(field, element, send, canBeUnfinished = () => false) {
  let [sent, timer] = [element.value];
  element.isUnsent = () => element.value !== sent;
  const handIn = guarded(async () => {
    clearTimeout(timer);
    if (field.form.isDrawing || !element.isConnected || !element.isUnsent()) return;
    const before = sent;
    await send((sent = element.value)).catch((error) => {
      [sent, element.ariaInvalid] = [before, "true"];
      throw error;
    });
  });
  on(element, "input", () => {
    clearTimeout(timer);
    if (canBeUnfinished(element.value)) timer = setTimeout(handIn, TYPING_PAUSE_MS);
  });
  on(element, "keydown", ({ key }) => key === "Enter" && element.matches("input") && handIn());
  return on(element, "blur", handIn);
}

function entry(field, label, shown, { placeholder = "", isLong, isCode }, role = "entry") {
  const attributes = { ...placed(field, role), placeholder, class: isCode ? "code" : "" };
  return input(label, attributes, shown, isLong || shown.includes("\n") ? "textarea" : "input");
}

const blank = (field, { isKept }) => (isKept || typeof field.key === "number" ? '""' : undefined);

/** Words. `offers` are suggested; with `reshapes`, other parts of the form depend on it. */
export function text(field, label, settings = {}) {
  const change = settings.reshapes ? (words) => field.set(words, null) : field.type;
  const send = (words) => change(words ? quoted(words) : blank(field, settings));
  const element = entry(field, label, field.text, settings);
  return offering(
    typing(field, element, send, () => !settings.reshapes),
    settings.offers,
  );
}

/** A number, a truth value, words, or JSON. */
export function value(field, label, settings = {}) {
  const shown = typeof field.raw === "object" ? written(field.raw) : (field.raw ?? "");
  const element = entry(field, label, shown, { isCode: true, ...settings });
  const send = (typed) => field.type(typed.trim() || blank(field, settings));
  const isScalar = (typed) => !/^\s*["[{]/.test(typed);
  return offering(typing(field, element, send, isScalar), settings.offers);
}

/** A pick-list that also holds whatever the file says now. `pick` makes the change. */
export function picker(field, label, options, chosen, pick, role = "picker") {
  const isListed = options.some((option) => [option].flat()[0] === chosen);
  const element = select(
    label,
    isListed ? options : [[chosen, chosen || "choose…"], ...options],
    chosen,
  );
  return on(filled(element, placed(field, role), []), "change", () => pick(element.value));
}

/** One of some names. `unset` words the choice of none. */
export function choice(field, label, names, unset) {
  const options = unset ? [["", unset], ...names] : names;
  return picker(field, label, options, field.text, (name) =>
    field.set(name ? quoted(name) : undefined),
  );
}

export function truth(field, label, unset, [yes, no] = ["yes", "no"]) {
  const options = [
    ["", unset],
    ["true", yes],
    ["false", no],
  ];
  return picker(field, label, options, field.text, (word) => field.set(word || undefined));
}

export function checkbox(field, label, isOn, turn) {
  const element = html("input", { type: "checkbox", ...placed(field, label) });
  element.checked = isOn;
  on(element, "change", () => turn(element.checked));
  return html("label", { class: "check" }, element, label);
}

/** The key of a mapping's member: typed, or one of `names`. */
export function keyName(field, label, names) {
  if (names) return picker(field, label, names, field.key, (name) => field.rename(name), "key");
  const element = entry(field, label, `${field.key}`, { isCode: true }, "key");
  return typing(field, element, async (name) => name.trim() && field.rename(name.trim()));
}

/** A list of words, each of which can be taken out. */
export function chips(field, label, { offers = [], placeholder = "Add…" } = {}) {
  const list = field.asList();
  const drop = (item) =>
    list.members.length > 1 ? item.set(undefined, null) : list.set(undefined);
  const chip = (item) =>
    html(
      "span",
      { class: "chip" },
      item.text,
      icon("✕", `Remove ${item.text}`, () => drop(item), { "data-field": list.id }),
    );
  const adding = input(label, { ...placed(list, "adding"), placeholder });
  const add = async () => {
    const word = adding.value.trim();
    if (!word || list.form.isDrawing) return;
    adding.value = "";
    await list.form.change(() => list.at(list.members.length).edits(quoted(word)));
  };
  adding.isUnsent = () => true;
  on(adding, "change", add);
  on(adding, "blur", add);
  on(adding, "keydown", ({ key }) => key === "Enter" && add());
  const taken = list.members.map((item) => item.text);
  const free = offers.filter((word) => !taken.includes(word));
  return box("chips", list.members.map(chip), offering(adding, free));
}

export const remover = (field, what) =>
  icon("✕", `Remove ${what}`, () => {
    field.form.revealed.delete(field.id);
    return field.remove();
  });
