// The forms of a file that XGR exported. It may hold several plans, or scenarios that hold plans.

import { empty, labelled, on, select } from "../common/widgets.js";
import { expectations } from "./export_expect.js";
import { planSetup, planStart } from "./export_plan.js";
import { scenarioSteps } from "./export_steps.js";

function scenariosIn(root) {
  const kind = root.at("kind").text;
  if (!kind.endsWith("scenario")) return [];
  return kind.includes("multi") ? root.at("scenarios").members : [root];
}

function plansIn(root) {
  const kind = root.at("kind").text;
  if (kind.endsWith("scenario")) {
    const entries = scenariosIn(root).flatMap((scenario) => scenario.at("plans").members);
    return entries.map((entry) => entry.at("plan"));
  }
  if (kind.includes("multi")) return root.at("plans").members;
  return [root.at("plan").exists ? root.at("plan") : root];
}

export function exportTabs(editor) {
  const chosen = { Plan: 0, Scenario: 0 };
  const names = {
    bundleOf: (plan) => editor.found.bundles[plan.id],
    aliases: () => editor.found.aliases,
  };

  /** A form for one of several parts, with a list to choose it from. */
  const tab = (name, noun, partsIn, form) =>
    editor.formTab(name, (root) => {
      const parts = partsIn(root);
      const part = parts[chosen[noun]] ?? parts[0];
      if (!part) return empty(`This file holds no ${noun.toLowerCase()}`, "See its source.");
      const titles = parts.map((one, index) => [`${index}`, one.at("title").text]);
      const list = select(noun, titles, `${chosen[noun]}`);
      list.dataset.control = noun;
      on(list, "change", () => {
        chosen[noun] = Number(list.value);
        root.form.draw();
      });
      return [parts.length > 1 && labelled(noun, list), form(part, names)];
    });
  const expected = (plan) => expectations(plan.at("expectations"), names.bundleOf(plan), true);
  return [
    editor.draft.data.kind.endsWith("scenario") &&
      tab("Steps", "Scenario", scenariosIn, scenarioSteps),
    tab("Start", "Plan", plansIn, planStart),
    tab("Expectations", "Plan", plansIn, expected),
    tab("Setup", "Plan", plansIn, planSetup),
  ];
}
