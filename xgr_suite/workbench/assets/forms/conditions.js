// A condition on a value: how to compare it, and with what.

import { picker, remover, keyName, value } from "./controls.js";
import { isMapping } from "./field.js";
import { adder, addKey, line } from "./layout.js";

export const OPERATORS = Object.entries({
  eq: "is",
  ne: "is not",
  gt: "is above",
  gte: "is at least",
  lt: "is below",
  lte: "is at most",
  contains: "contains",
  notContains: "does not contain",
  startsWith: "starts with",
  endsWith: "ends with",
  regex: "matches",
  exists: "is there",
  missing: "is missing",
  empty: "is empty",
});
export const takesValue = (operator) => !["exists", "missing", "empty"].includes(operator);

/** A bare value means "is". Several operators at once are shown as they are written. */
export function condition(field, label) {
  const [first, ...others] = field.keys;
  const isNamed = !others.length && OPERATORS.some(([name]) => name === first);
  const [operator, operand] = isNamed ? [first, field.at(first)] : ["eq", field];
  const entry = value(operand, label, { isKept: true });
  if (isMapping(field.data) && !isNamed) return entry;

  function pick(next) {
    const kept = () => (takesValue(operator) && operand.data) || '""';
    const whole = () => (next === "eq" ? kept() : { [next]: takesValue(next) ? kept() : "true" });
    return field.form.change(() => field.edits(whole()));
  }
  const how = picker(field, `Comparison for ${label}`, OPERATORS, operator, pick);
  return [how, takesValue(operator) && entry];
}

export const conditionLine = (member, name) =>
  line([name, condition(member, member.key)], remover(member, `the check of ${member.key}`));

/** Conditions on fields that the user names. */
export const conditions = (field, label) => [
  field.members.map((member) => conditionLine(member, keyName(member, `Field of ${label}`))),
  adder(field, "Add a field", () => addKey(field, "Check a field", '""')),
];
