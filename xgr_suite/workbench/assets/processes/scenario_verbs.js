// How each kind of a scenario's step is offered and shown.

import { dialogFields } from "../agents/dialog.js";
import { hint } from "../common/widgets.js";
import { condition, conditions } from "../forms/conditions.js";
import { choice, keyName, remover, text, truth, value } from "../forms/controls.js";
import { adderMenu, line, section, using } from "../forms/layout.js";
import { payload, permission, wakeable } from "./payload.js";
import { expectation } from "./scenario_expect.js";
import { STATUSES } from "./verdicts.js";

const duration = (placeholder) => using(value, { placeholder, offers: ["30s", "5m", "1h", "1d"] });
const reason = using(value, { placeholder: "true, or part of the reason", offers: ["true"] });
const list = using(value, { placeholder: "[1, $owner]" });
const code = (placeholder) => using(text, { placeholder, isCode: true });
const OPTIONAL = { optional: ["Go on if it fails", using(truth, "no, by default")] };
const CHANGES = { is: ["Value", condition], change: ["Change", condition] };

/**
 * By verb. `head` and `body` get the step's controls, `fields` describes its other keys, and
 * `fresh` gives a new step. `keys` are those that the head and the body show.
 */
export const ACTS = {
  start: {
    offer: ["Start a session", "with a payload"],
    fresh: ({ firstBundle }) => ({ start: firstBundle }),
    keys: ["at", "by", "payload", "allow"],
    head: ({ step, names, bundle, actor }) => [
      ...["Start", choice(step.at("start"), "Bundle", Object.keys(names.bundles))],
      ...["at", choice(step.at("at"), "Step", Object.keys(bundle?.steps ?? {}), "its first step")],
      ...["by", actor("its owner")],
    ],
    body: ({ step, names, bundle }) => [
      payload(
        step.at("payload"),
        bundle?.steps[step.at("at").text || Object.keys(bundle.steps)[0]],
        names.addresses,
      ),
      allowList(step.at("allow"), bundle, names),
    ],
    fields: () => ({
      as: ["Name of the session", using(text, { reshapes: true })],
      maxTotalGas: ["Gas cap", value],
      refused: ["Must be refused", reason],
    }),
  },
  wait: {
    offer: ["Wait for a step", "until it is done or waiting"],
    fresh: ({ session, waiting }) => ({ wait: session, for: waiting, status: "waiting" }),
    keys: ["for", "status"],
    head: ({ step, session, stepOf }) => [
      ...["Wait until", stepOf("for"), "of", session],
      ...["is", choice(step.at("status"), "Status", STATUSES.slice(1), "done")],
    ],
    fields: () => ({
      timeout: ["Give up after", duration("60s")],
      occurrence: ["Occurrence", value],
      ...OPTIONAL,
    }),
  },
  wake: {
    offer: ["Wake a step", "as a backend would"],
    fresh: ({ session, waiting }) => ({ wake: session, at: waiting }),
    keys: ["at", "by", "payload"],
    head: ({ session, stepOf, actor }) => [
      "Wake",
      stepOf("at"),
      "of",
      session,
      "by",
      actor("its owner"),
    ],
    body: ({ step, names, bundle }) =>
      payload(step.at("payload"), bundle?.steps[step.at("at").text], names.addresses, true),
    fields: () => ({
      refused: ["Must be refused", reason],
      timeout: ["Give up after", duration("60s")],
      ...OPTIONAL,
    }),
  },
  advance: {
    offer: ["Let time pass", "at once"],
    fresh: () => ({ advance: "1h" }),
    head: ({ step }) => ["Let", value(step.at("advance"), "Duration", { isKept: true }), "pass"],
  },
  kill: {
    offer: ["Kill a session"],
    fresh: ({ session }) => ({ kill: session }),
    head: ({ session }) => ["Kill", session],
  },
  send: {
    offer: ["Send a transaction", "a call, or coins"],
    fresh: ({ contract, actor }) => ({ send: contract ?? actor, by: actor }),
    keys: ["by"],
    head: ({ account, actor }) => ["Send to", account, "by", actor()],
    fields: () => ({
      call: ["Function", code("approve(address,uint256)"), true],
      args: ["Arguments", list],
      value: ["Coins", using(value, { placeholder: "1.5 XGR" })],
      reverts: ["Must revert", reason],
    }),
  },
  backend: {
    offer: ["Hand over to your backend", "which wakes a step"],
    fresh: ({ session, waiting }) => ({ backend: session, at: waiting }),
    keys: ["at"],
    head: ({ session, stepOf }) => ["Let the backend wake", stepOf("at"), "of", session],
    fields: (names) => ({
      run: ["Command", using(value, { placeholder: "python approve.py" }), true],
      webhook: ["Webhook", code("http://…")],
      by: ["Give it the key of", using(choice, names.actors)],
      timeout: ["Give up after", duration("30s")],
    }),
  },
  talk: {
    offer: ["Talk to an agent"],
    fresh: () => ({ talk: "example", input: "Hello" }),
    head: ({ step, names }) => ["Talk to", choice(step.at("talk"), "Agent", names.profiles)],
    fields: () => ({ ...dialogFields(), tools: ["Tools", using(value, { isLong: true })] }),
  },
};

export const CHECKS = {
  expect: {
    offer: ["Expect of a session", "its steps and their values"],
    fresh: ({ session, entry }) => ({ expect: session, steps: entry ? { [entry]: "valid" } : {} }),
    keys: ["steps"],
    head: ({ session }) => ["Expect of", session],
    body: ({ step, bundle, names }) => expectation(step.at("steps"), bundle, names),
    fields: (names, bundle) => ({
      final: ["Ends at", using(choice, [...Object.keys(bundle?.steps ?? {}), ...names.columns])],
      status: ["Final status", using(choice, [...STATUSES, "any"])],
      order: ["In this order", using(value, { placeholder: "[first, second]" })],
      count: ["Runs of a step", conditions],
      gas: ["Gas in all", condition],
      anyOf: ["Alternatives", using(value, { placeholder: "[[{ship: valid}, {refund: valid}]]" })],
    }),
  },
  balance: {
    offer: ["Check a balance", "of coins or a token"],
    fresh: ({ actor }) => ({ balance: actor, change: "0" }),
    keys: ["token"],
    head: ({ step, names, account }) => [
      ...["Check the balance of", account],
      ...["in", choice(step.at("token"), "Token", names.contracts, "XGR")],
    ],
    fields: () => CHANGES,
  },
  read: {
    offer: ["Read a contract"],
    fresh: ({ contract }) => ({ read: contract ?? '""', call: '""', is: '""' }),
    head: ({ account }) => ["Read", account],
    fields: () => ({
      call: ["Function", code("balanceOf(address)(uint256)"), true],
      args: ["Arguments", list],
      ...CHANGES,
    }),
  },
  event: {
    offer: ["Check an event"],
    fresh: ({ contract }) => ({ event: '""', from: contract ?? '""' }),
    keys: ["from"],
    head: ({ step, names }) => [
      "Check an event of",
      choice(step.at("from"), "Contract", names.contracts),
    ],
    fields: () => ({
      event: ["Event", code("Paid(address indexed to, uint256 amount)"), true],
      args: ["Arguments", conditions],
      count: ["Times", condition],
    }),
  },
  request: {
    offer: ["Check an API request", "that a rule made"],
    fresh: ({ route }) => ({ request: route }),
    head: ({ step }) => [
      "Check the request",
      text(step.at("request"), "Request", { isKept: true, isCode: true }),
    ],
    fields: () => ({
      query: ["Query", conditions],
      headers: ["Headers", conditions],
      body: ["Body", conditions],
      count: ["Times", condition],
    }),
  },
};

function allowList(field, bundle, names) {
  const steps = [...wakeable(bundle), "default"];
  const canWait = Object.values(bundle?.steps ?? {}).some((step) => step.waits);
  const entry = (member) => [
    line(
      ["To wake", keyName(member, "Waiting step", steps)],
      remover(member, `the wake-up of ${member.key}`),
    ),
    permission(
      { callers: member.at("rpc"), owners: member.at("internal"), rules: member.at("from") },
      { who: names.actors, rules: names.rules },
    ),
  ];
  const offers = steps
    .filter((name) => !field.keys.includes(name))
    .map((name) => [name, () => field.at(name).set({}), name === "default" && "every other step"]);
  return (
    (canWait || field.exists) &&
    section(
      "Wake-ups",
      "",
      field.members.map(entry),
      !field.members.length && hint("Only the session's owner may wake its steps."),
      adderMenu(field, "Allow a wake-up", offers),
    )
  );
}
