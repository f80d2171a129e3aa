// What is expected of one step, in YAML scenarios and XGR's plans alike.

import { picker } from "../forms/controls.js";

export const STATUSES = ["done", "waiting", "running", "aborted"];
const VERDICTS = [
  ["valid", "is valid"],
  ["invalid", "is invalid"],
  ["exists", "is reached"],
  ["absent", "is never reached"],
  ...STATUSES.map((status) => [status, `is ${status}`]),
];
/** Where a step's values come from, by the key that a YAML scenario gives each. */
export const SOURCES = { input: "Input", api: "API save", read: "Contract read", output: "Output" };

/** The keys that say the same as one word. The two formats spell `existsKey` differently. */
export const keysFor = (word, existsKey) => ({
  [existsKey]: { absent: "false", exists: "true" }[word],
  valid: { valid: "true", invalid: "false" }[word],
  status: STATUSES.includes(word) ? word : undefined,
});

function wordFor(field, existsKey) {
  if (typeof field.raw === "string") return field.raw;
  if (field.at(existsKey).text === "false") return "absent";
  const byValidity = { true: "valid", false: "invalid" }[field.at("valid").text];
  return byValidity ?? (field.at("status").text || "exists");
}

export function verdict(field, name, existsKey) {
  const pick = (word) =>
    typeof field.raw === "string" ? field.set(word) : field.update(keysFor(word, existsKey));
  return picker(field, `Outcome of ${name}`, VERDICTS, wordFor(field, existsKey), pick);
}

/** A status that is expected as well as a validity, and so is not in the verdict's word. */
export const extraStatus = (field) =>
  field.at("valid").exists && STATUSES.includes(field.at("status").text) && field.at("status");

/** Menu items for each value that a step has. `add` gets its source and its name. */
export function valueOffers(step, add, isTaken = () => false) {
  return Object.entries(SOURCES).flatMap(([source, title]) => {
    const all = source === "input" ? Object.keys(step?.inputs ?? {}) : (step?.[source] ?? []);
    const names = all.filter((name) => !isTaken(source, name));
    return names.length ? [title, ...names.map((name) => [name, () => add(source, name)])] : [];
  });
}
