// What one of XGR's plans or scenarios expects of a session.

import { menu } from "../common/menu.js";
import { box, muted } from "../common/widgets.js";
import { OPERATORS, takesValue } from "../forms/conditions.js";
import { chips, choice, picker, remover, value } from "../forms/controls.js";
import { quoted } from "../forms/field.js";
import { adderMenu, line, row, section } from "../forms/layout.js";
import { extraStatus, SOURCES, STATUSES, valueOffers, verdict } from "./verdicts.js";

const LISTS = {
  input: "inputAssertions",
  api: "apiAssertions",
  read: "contractReadAssertions",
  output: "outputAssertions",
};
const MODES = [
  ["allOf", "All of these"],
  ["anyOf", "One of these"],
];

/** A plan puts its expected steps in groups; a scenario lists them as they are. */
export function expectations(field, bundle, isGrouped) {
  const [timeline, steps] = [field.at("timeline"), Object.keys(bundle?.steps ?? {})];
  const listed = timeline.members.flatMap(alternativesOf).map((one) => one.at("stepId").text);
  function fresh(name) {
    const occurrence = `${listed.filter((other) => other === name).length + 1}`;
    const step = { stepId: quoted(name), occurrence, exist: "true", valid: "true" };
    return isGrouped ? { mode: "allOf", alternatives: [step] } : step;
  }
  const offers = steps.map((name) => [name, () => timeline.append(fresh(name))]);
  return [
    section(
      "Expected steps",
      "",
      timeline.members.map((group) => expectedGroup(group, bundle)),
      adderMenu(timeline, "Expect a step", offers),
    ),
    row("Ends at", choice(field.at("finalStep"), "Ends at", steps, "any step")),
    row("Final status", chips(field.at("finalStatuses"), "Final status", { offers: STATUSES })),
  ];
}

const alternativesOf = (group) =>
  group.at("alternatives").exists ? group.at("alternatives").members : [group];

function expectedGroup(group, bundle) {
  const alternatives = alternativesOf(group);
  if (alternatives.length === 1) return expectedStep(alternatives[0], group, bundle);
  return [
    line([choice(group.at("mode"), "Mode", MODES)], remover(group, "the group")),
    box(
      "nested",
      alternatives.map((one) => expectedStep(one, one, bundle)),
    ),
  ];
}

/** Removing the step removes `whole`. */
function expectedStep(field, whole, bundle) {
  const [name, occurrence] = [field.at("stepId").text, field.at("occurrence").text];
  const add = (source, key) =>
    field.at(LISTS[source]).append({ field: quoted(key), op: "eq", value: '""' });
  const attributes = { class: "link adder", "aria-label": `Check a value of ${name}` };
  const head = [
    choice(field.at("stepId"), "Expected step", Object.keys(bundle?.steps ?? {})),
    Number(occurrence) > 1 && muted(`#${occurrence}`),
    verdict(field, name, "exist"),
    menu("Check a value", valueOffers(bundle?.steps[name], add), attributes),
  ];
  const status = extraStatus(field);
  return [
    line(head, remover(whole, `the expectation of ${name}`)),
    box(
      "nested",
      Object.entries(LISTS).map(([source, key]) =>
        field.at(key).members.map((one) => assertion(one, SOURCES[source])),
      ),
      status &&
        line([muted("Status"), choice(status, "Status", STATUSES)], remover(status, "the status")),
    ),
  ];
}

function assertion(field, source) {
  const [name, operator] = [field.at("field").text, field.at("op")];
  const parts = [
    muted(source),
    html("code", {}, name),
    picker(operator, `Comparison for ${name}`, OPERATORS, operator.text || "eq", (op) =>
      operator.set(op),
    ),
    takesValue(operator.text) && value(field.at("value"), name, { isKept: true }),
  ];
  return line(parts, remover(field, `the check of ${name}`));
}
