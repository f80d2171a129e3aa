// A payload, with a field for each input that the step's rule declares; and who may wake a step.

import { box } from "../common/widgets.js";
import { chips, remover, text, truth, value } from "../forms/controls.js";
import { plain } from "../forms/field.js";
import { adder, addKey, row, section } from "../forms/layout.js";

const ALLOW_LIST = "__wakeUp";
const WEI_DIGITS = 18;

/** `addresses` are offered for an address. A wake-up need not bring what its step requires. */
export function payload(field, step, addresses, isWakeUp) {
  if (typeof field.data === "string") return row("Payload", value(field, "Payload"));
  const { inputs = {}, defaults = {}, required = [] } = step ?? {};

  function declared([name, type]) {
    const member = field.at(name);
    const fallback = Object.hasOwn(defaults, name) && plain(defaults[name]);
    const unset = isWakeUp ? "not sent" : required.includes(name) ? "required" : "";
    const placeholder = unset || (fallback ? `${fallback} by default` : "optional");
    const controls = {
      bool: () => truth(member, name, placeholder, ["true", "false"]),
      string: () => text(member, name, { placeholder, isCode: true }),
      address: () => value(member, name, { placeholder, offers: addresses }),
    };
    const control = controls[type]?.() ?? value(member, name, { placeholder });
    return row(name, [control, typeNote(type, member, control)]);
  }
  const extra = field.members.filter(
    ({ key }) => !Object.hasOwn(inputs, key) && key !== ALLOW_LIST,
  );
  return section(
    "Payload",
    "",
    Object.entries(inputs).map(declared),
    extra.map((member) => row(member.key, value(member, member.key), remover(member, member.key))),
    adder(field, "Add another field", () => addKey(field, "Add a field", '""')),
  );
}

/** Nobody can count twenty zeros, so a long amount is also given in coins. */
function typeNote(type, member, control) {
  const note = html("small", { class: "type" });
  const show = (digits) => {
    const isLong = type.includes("int") && /^[1-9]\d{15,26}$/.test(digits);
    const padded = digits.padStart(WEI_DIGITS + 1, "0");
    const coins = `${padded.slice(0, -WEI_DIGITS)}.${padded.slice(-WEI_DIGITS)}`;
    const short = coins.replace(/\.?0*$/, "");
    note.textContent = isLong && short.length < 12 ? `${short} XGR in wei` : type;
  };
  if (type.includes("int")) control.addEventListener("input", () => show(control.value));
  show(member.text);
  return note;
}

/** The three lists of one step's allow list, each a field. */
export const permission = ({ callers, owners, rules }, offers) =>
  box(
    "permission",
    row("Callers over RPC", chips(callers, "Callers over RPC", { offers: [...offers.who, "*"] })),
    row("Sessions of", chips(owners, "Sessions of", { offers: offers.who })),
    row("Only from rules", chips(rules, "Only from rules", { offers: offers.rules })),
  );

/** The steps of a bundle by name, those that can wait first. */
export function wakeable(bundle) {
  const steps = Object.entries(bundle?.steps ?? {});
  return steps.toSorted(([, a], [, b]) => b.waits - a.waits).map(([name]) => name);
}
