// A form over a draft. It is drawn afresh when the data changes shape, and keeps the user's place.

import { box, empty, fill } from "../common/widgets.js";
import { Field } from "./field.js";

const FOCUSABLE = "input, select, textarea, button:not([role=menuitem])";
const isWithin = (id, outer) =>
  id === outer || id.startsWith(`${outer}.`) || id.startsWith(`${outer}[`);

export class Form {
  element = box("form");
  /** The optional fields that the user has asked for, but not filled in yet. */
  revealed = new Set();
  isDrawing = false;
  #faults = [];

  /** `layout` gives the controls for the document's root field. */
  constructor(draft, layout) {
    Object.assign(this, { draft, layout, root: new Field(this) });
    this.draw();
  }

  /** `focus` names the field to go to. `moved` holds a field's name before and after. */
  async change(plan, focus, moved) {
    const from = document.activeElement;
    try {
      await this.draft.edit(plan);
    } finally {
      const hasMovedOn = document.activeElement !== from && this.#focused();
      this.draw(hasMovedOn ? null : focus, moved);
    }
  }

  reveal(field) {
    this.revealed.add(field.id);
    this.draw(field.id);
  }

  draw(focus, [before, after] = ["", ""]) {
    const left = this.#focused();
    const name = left?.dataset.control?.replace(before, () => after);
    this.isDrawing = true;
    fill(this.element, this.#content());
    this.isDrawing = false;
    this.mark(this.#faults);
    const same = this.#all("[data-control]").find((one) => one.dataset.control === name);
    if (focus != null && !(same && same.dataset.field === focus)) return this.focus(focus);
    if (!same) return left && this.focus(left.closest("[data-field]")?.dataset.field ?? "");
    if (left.isUnsent?.()) same.value = left.value;
    same.focus({ preventScroll: !before });
    const { selectionStart: start, selectionEnd: end } = left;
    if (start != null) same.setSelectionRange?.(start, end);
  }

  #content() {
    const advice = this.draft.problem ? "Correct it under Source." : "Edit it under Source.";
    if (typeof this.draft.data !== "object") return empty("This text has no form", advice);
    try {
      return this.layout(this.root);
    } catch (error) {
      // A file can hold anything, and must still open so that it can be corrected.
      console.error(error);
      return empty("This part has a shape that no form fits", advice);
    }
  }

  #focused = () => (this.element.contains(document.activeElement) ? document.activeElement : null);
  #all = (selector) => [...this.element.querySelectorAll(selector)];

  /** The first control of a field, or else of the nearest one around it. */
  #nearest(id) {
    const placed = this.#all("[data-field]");
    for (let outer = id; outer; outer = outer.replace(/(^|[.[])[^.[]*$/, "")) {
      const found = placed.filter((one) => isWithin(one.dataset.field, outer));
      if (found.length) return found.find((one) => one.matches(FOCUSABLE)) ?? found[0];
    }
  }

  focus(id) {
    const around = this.#nearest(id) ?? this.element;
    (around.matches(FOCUSABLE) ? around : around.querySelector(FOCUSABLE))?.focus();
  }

  shows = (id) => Boolean(this.#nearest(id));

  mark(faults) {
    this.#faults = faults;
    for (const marked of this.#all("[aria-invalid]")) marked.ariaInvalid = null;
    for (const { field, level } of faults) {
      const place = level === "error" && field && this.#nearest(field);
      if (place && isWithin(place.dataset.field, field)) place.ariaInvalid = "true";
    }
  }
}
