// What a scenario expects of each step of a session.

import { menu } from "../common/menu.js";
import { box, muted } from "../common/widgets.js";
import { condition, conditionLine } from "../forms/conditions.js";
import { choice, keyName, remover, value } from "../forms/controls.js";
import { adderMenu, line } from "../forms/layout.js";
import { extraStatus, keysFor, SOURCES, STATUSES, valueOffers, verdict } from "./verdicts.js";

export function expectation(field, bundle, names) {
  const steps = Object.keys(bundle?.steps ?? {});
  const nextName = (name, occurrence = 1) => {
    const key = occurrence > 1 ? `${name}#${occurrence}` : name;
    return field.keys.includes(key) ? nextName(name, occurrence + 1) : key;
  };
  const offers = steps.map((name) => [
    name,
    () => field.at(nextName(name)).set("valid"),
    field.keys.includes(name) && "once more",
  ]);
  return [
    field.members.map((member) => expectedStep(member, bundle, [...steps, ...names.columns])),
    adderMenu(field, "Expect a step", offers),
  ];
}

function expectedStep(member, bundle, steps) {
  const field = member.long((word) => keysFor(word, "exists"));
  const described = bundle?.steps[field.key.split("#")[0]];
  const offers = [
    ...valueOffers(
      described,
      (source, name) => field.at(source, name).set('""'),
      (source, name) => field.at(source, name).exists,
    ),
    "Other",
    ["Gas", () => field.at("gas").set({ lte: '""' })],
    ["Its call reverts", () => field.at("reverts").set("true")],
  ];
  const label = `Check a value of ${field.key}`;
  const checker = menu("Check a value", offers, { class: "link adder", "aria-label": label });
  const other = (part, words, control) =>
    part && part.exists && line([muted(words), control(part, words)], remover(part, words));
  const values = Object.entries(SOURCES).map(([source, title]) =>
    field
      .at(source)
      .members.map((one) => conditionLine(one, [muted(title), html("code", {}, one.key)])),
  );
  return [
    line(
      [keyName(field, "Expected step", steps), verdict(field, field.key, "exists"), checker],
      remover(field, `the expectation of ${field.key}`),
    ),
    box(
      "nested",
      values,
      other(extraStatus(field), "Status", (part, words) => choice(part, words, STATUSES)),
      other(field.at("gas"), "Gas", condition),
      other(field.at("reverts"), "Its call reverts", value),
    ),
  ];
}
