// A button that opens a list of things to do.

import { fill, muted, on } from "./widgets.js";

const MARGIN = 8;

/** An item is a heading, or `[label, work, remark]`. With no item, there is no button. */
export function menu(label, items, attributes = {}) {
  items = items.filter(Boolean);
  if (!items.some(Array.isArray)) return null;
  const opener = html("button", { type: "button", "aria-haspopup": "menu", ...attributes }, label);
  const list = html("div", { popover: "", role: "menu", class: "card menu" });
  opener.popoverTargetElement = list;

  function entry(item) {
    if (!Array.isArray(item)) return html("h3", {}, item);
    const [name, work, remark] = item;
    const choice = html("button", { type: "button", role: "menuitem", tabindex: -1 }, name);
    if (remark) choice.append(" ", muted(remark));
    return on(choice, "click", () => {
      list.hidePopover();
      opener.focus();
      return work();
    });
  }

  function place() {
    const [at, { width, height }] = [opener.getBoundingClientRect(), list.getBoundingClientRect()];
    const fitsBelow = at.bottom + height + MARGIN < innerHeight;
    list.style.top = `${fitsBelow ? at.bottom + 4 : Math.max(at.top - height - 4, MARGIN)}px`;
    list.style.left = `${at.left + width + MARGIN < innerWidth ? at.left : at.right - width}px`;
  }

  on(opener, "click", (event) => {
    event.preventDefault();
    if (!fill(list, items.map(entry)).togglePopover()) return;
    place();
    list.querySelector("button").focus();
  });
  on(list, "keydown", (event) => {
    const choices = [...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[event.key];
    if (event.key === "Tab") list.hidePopover();
    if (!step) return;
    event.preventDefault();
    choices[(choices.indexOf(event.target) + step) % choices.length].focus();
  });
  return html("span", { class: "opener" }, opener, list);
}
