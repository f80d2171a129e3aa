// How controls are arranged: rows, sections, cards, and fields that are shown on request.

import { askName } from "../common/dialogs.js";
import { menu } from "../common/menu.js";
import { box, button, capital, fill, hint, icon } from "../common/widgets.js";
import { keyName, placed, remover, value } from "./controls.js";

const tools = (...icons) => box("tools", icons);

export const row = (label, control, ...icons) =>
  box("row", box("label", label), box("control", control), tools(icons));

/** Words and controls that read as one sentence. */
export const sentence = (...parts) =>
  box(
    "sentence",
    parts.map((part) => (typeof part === "string" ? html("span", {}, part) : part)),
  );

export const line = (parts, ...icons) => box("line", sentence(...parts), tools(icons));

export function section(title, about, ...children) {
  const element = html("section", { class: "part", role: "group", "aria-label": title });
  return fill(element, html("h3", {}, title), about && hint(about), children);
}

/** One member of a list or mapping. In a list, it can be moved. */
export function item(field, name, head, ...body) {
  const { key, parent } = field;
  const isListed = typeof key === "number";
  const mover = (sign, way, by) =>
    icon(sign, `Move ${name} ${way}`, () => field.move(by), {
      "data-control": `${field.id} ${way}`,
    });
  const top = box(
    "line top-line",
    isListed && html("span", { class: "number" }, `${key + 1}`),
    sentence(...head),
    tools(
      isListed && key > 0 && mover("↑", "up", -1),
      isListed && key < parent.members.length - 1 && mover("↓", "down", 1),
      remover(field, name),
    ),
  );
  const attributes = { role: "group", "aria-label": capital(name), "data-field": field.id };
  return fill(html("div", { class: "item", ...attributes }), top, box("inside", body));
}

const adding = (field, label) => ({ class: "link adder", ...placed(field, label) });
export const adder = (field, label, work) => button(label, work, adding(field, label));
export const adderMenu = (field, label, items) => menu(label, items, adding(field, label));

/** Asks for a key, and gives it `fresh` as its value. */
export async function addKey(field, title, fresh, settings) {
  const name = await askName(title, { taken: field.keys, ...settings });
  if (name) await field.at(name).set(fresh);
}

/** A mapping whose keys the user chooses. */
export function pairs(field, noun, control = value) {
  const pair = (member) =>
    row(
      keyName(member, `Name of ${member.key}`),
      control(member, member.key),
      remover(member, member.key),
    );
  const title = `Add ${noun}`;
  return [field.members.map(pair), adder(field, title, () => addKey(field, title, '""'))];
}

/**
 * The keys of a mapping that `fields` describes, each as `[label, control, isAlwaysShown]`. Those
 * that are not set are offered in a menu. Given the keys that are shown `elsewhere`, it also shows
 * those that nobody describes.
 */
export function details(field, fields, { elsewhere, more = "More options" } = {}) {
  const [rows, offers] = [[], []];
  for (const [key, [label, control, isAlwaysShown]] of Object.entries(fields)) {
    const member = field.at(...key.split("."));
    if (isAlwaysShown || member.exists || field.form.revealed.has(member.id)) {
      rows.push(row(label, control(member, label), !isAlwaysShown && remover(member, label)));
    } else {
      offers.push([label, () => field.form.reveal(member)]);
    }
  }
  const known = [
    ...Object.keys(fields).map((key) => key.split(".")[0]),
    ...(elsewhere ?? field.keys),
  ];
  for (const member of field.members.filter(({ key }) => !known.includes(key))) {
    rows.push(row(member.key, value(member, member.key), remover(member, member.key)));
  }
  return [rows, adderMenu(field, more, offers)];
}

/** A control with its settings, for `details`. */
export const using =
  (control, ...settings) =>
  (field, label) =>
    control(field, label, ...settings);
