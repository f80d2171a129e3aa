// The fields of a conversation, and of what is expected of it.

import { vocabulary } from "../common/server.js";
import { box } from "../common/widgets.js";
import { conditions } from "../forms/conditions.js";
import { checkbox, chips, choice, remover, text, truth, value } from "../forms/controls.js";
import { adder, details, line, using } from "../forms/layout.js";

/** What each evaluator asks of a reply. */
export const EVALUATORS = vocabulary.evaluators.map((name) => [
  name,
  {
    exact: "Is exactly",
    intent: "Has the intent",
    contains: "Contains",
    regex: "Matches the pattern",
    json: "Is JSON with the fields",
    semantic: "Means the same as (asks the judge)",
    disambiguation: "Offers a choice between the intents",
    tools: "Calls the tools, in order",
    informational: "Is any reply at all",
  }[name] ?? name,
]);

const REQUIREMENTS = {
  addresses: "deals with what was asked",
  instructions: "follows the agent's instructions",
  grounded: "makes no unsupported claim",
  clarification: "may ask a fitting question instead",
  knowledge: "draws on a source",
  voice: "suits being read aloud",
};

function requirements(field) {
  const held = () => field.members.map((one) => one.text);
  const turn = (name) => (isOn) =>
    field.form.change(() =>
      field.edits(isOn ? [...held(), name] : held().filter((other) => other !== name)),
    );
  const tick = (name) =>
    checkbox(field, REQUIREMENTS[name] ?? name, held().includes(name), turn(name));
  return box("stack tight", vocabulary.requirements.map(tick));
}

/** The keys of `expect`. The suite's `intents` and `tools` are offered. */
export function checks(field, { intents = [], tools = [] } = {}) {
  const words = using(chips, { placeholder: "Add an alternative…" });
  const fields = {
    contains: ["Contains", words],
    notContains: ["Never contains", chips],
    intent: ["Has the intent", using(chips, { offers: intents })],
    exact: ["Is exactly", words],
    regex: ["Matches", words],
    json: ["JSON fields", conditions],
    options: ["Offers the options", chips],
    "disambiguation.intents": ["Offers a choice of", using(chips, { offers: intents })],
    tools: ["Calls, in order", using(chips, { offers: tools })],
    forbiddenTools: ["Never calls", using(chips, { offers: [...tools, "*"] })],
    agent: ["Hands over to", chips],
    retrieval: ["Cites a source", using(value, { placeholder: "true", offers: ["true"] })],
    trace: ["Trace fields", conditions],
    context: ["Context fields", conditions],
    maxWords: ["Words at most", value],
    maxLatencyMs: ["Milliseconds at most", value],
    "semantic.require": ["The judge finds that it", requirements],
    "semantic.references": ["Means the same as", words],
    "semantic.criteria": ["The judge agrees that", chips],
  };
  return details(field, fields, { elsewhere: [], more: "Add a check" });
}

function turns(field, names) {
  function turn(member) {
    const one = member.long((user) => ({ user }));
    const name = `turn ${member.key + 1}`;
    const isPick = one.at("pick").exists;
    const said = text(one.at(isPick ? "pick" : "user"), `User in ${name}`, { isKept: true });
    const others = details(one, {}, { elsewhere: ["user", "pick", "expect"] });
    return [
      line([isPick ? "Picks" : "Says", said], remover(member, name)),
      box("nested", others, checks(one.at("expect"), names)),
    ];
  }
  const add = adder(field, "Add a turn", () => field.append({ user: '""' }));
  return box("stack tight", field.members.map(turn), add);
}

export const dialogFields = (names) => ({
  input: ["The user says", using(text, { isLong: true })],
  turns: ["Turns", (field) => turns(field, names)],
  context: ["Context", using(value, { placeholder: '{"role": "manager"}' })],
  goal: ["Simulated user's goal", using(text, { isLong: true })],
  maxTurns: ["Turns at most", value],
  caseSensitive: ["Case matters", using(truth, "as in the suite")],
  evaluator: ["The reply", using(choice, EVALUATORS)],
  expected: ["Expected", value],
  expect: ["Checks", (field) => box("stack tight", checks(field, names)), true],
});
