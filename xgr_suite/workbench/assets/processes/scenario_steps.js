// A scenario's steps, each as a sentence with its details below.

import { choice, value } from "../forms/controls.js";
import { quoted } from "../forms/field.js";
import { adderMenu, details, item } from "../forms/layout.js";
import { wakeable } from "./payload.js";
import { ACTS, CHECKS } from "./scenario_verbs.js";

const VERBS = { ...ACTS, ...CHECKS };

export function stepsForm(root, names) {
  const steps = root.at("steps");
  const offers = (verbs) =>
    Object.values(verbs).map(({ offer: [label, remark], fresh }) => [
      label,
      () => steps.append(fresh(guesses(names))),
      remark,
    ]);
  return [
    steps.members.map((step) => stepCard(step, names)),
    adderMenu(steps, "Add a step", ["Act", ...offers(ACTS), "Check", ...offers(CHECKS)]),
  ];
}

/** What a new step most likely means. */
function guesses({ bundles, sessions, actors, contracts }) {
  const [session = "", bundle] = [...sessions].at(-1) ?? [];
  return {
    firstBundle: quoted(Object.keys(bundles)[0] ?? ""),
    session: quoted(session),
    waiting: quoted(wakeable(bundle)[0] ?? ""),
    entry: bundle?.entry,
    actor: quoted(actors[0]),
    contract: contracts[0] && quoted(contracts[0]),
    route: quoted(bundle?.routes[0] ?? "GET /"),
  };
}

function stepCard(step, names) {
  const name = `step ${step.key + 1}`;
  const verb = step.keys.find((key) => Object.hasOwn(VERBS, key));
  if (!verb) return item(step, name, ["An unknown kind of step"], value(step, name));
  const { keys = [], head, body, fields } = VERBS[verb];
  const subject = step.at(verb);
  const bundle = verb === "start" ? names.bundles[subject.text] : names.sessions.get(subject.text);
  const parts = {
    step,
    names,
    bundle,
    session: choice(subject, "Session", [...names.sessions.keys()]),
    account: choice(subject, "Account", [...names.contracts, ...names.actors]),
    actor: (unset) => choice(step.at("by"), "By", names.actors, unset),
    stepOf: (key) => choice(step.at(key), "Step", [...wakeable(bundle), ...names.columns]),
  };
  const rest = details(step, fields?.(names, bundle) ?? {}, { elsewhere: [verb, ...keys] });
  return item(step, name, head(parts), body?.(parts), rest);
}
