// Tabs, whose panel is drawn when it is chosen.

import { box, button, fill, on, problem } from "./widgets.js";

/** `panels` holds pairs of a name and a function that gives the panel; others are passed over. */
export function tabs(label, panels) {
  panels = panels.filter(Boolean);
  const panel = html("div", { role: "tabpanel", class: "panel" });
  const buttons = panels.map(([name]) => button(name, () => void show(name), { role: "tab" }));
  const list = html("div", { role: "tablist", "aria-label": label }, buttons);
  let current;
  let turns = 0;

  async function show(name) {
    const [index, turn] = [panels.findIndex(([other]) => other === name), ++turns];
    const isNew = index !== current;
    current = index;
    for (const [n, tab] of buttons.entries()) {
      Object.assign(tab, { ariaSelected: n === index, tabIndex: n === index ? 0 : -1 });
    }
    const content = await Promise.resolve().then(panels[index][1]).catch(problem);
    if (turn !== turns) return;
    if (content !== panel.firstChild) fill(panel, content);
    panel.ariaLabel = name;
    if (isNew) panel.scrollTop = 0;
  }

  on(list, "keydown", ({ key }) => {
    const step = { ArrowRight: 1, ArrowLeft: panels.length - 1 }[key];
    if (!step) return;
    show(panels[(current + step) % panels.length][0]);
    buttons[current].focus();
  });
  show(panels[0][0]);
  return {
    element: box("tabs", list, panel),
    panel,
    show,
    reload: () => show(panels[current][0]),
    current: () => panels[current][0],
    tab: (name) => buttons[panels.findIndex(([other]) => other === name)],
  };
}
