// How one of XGR's plans starts, and what it needs first.

import { askName } from "../common/dialogs.js";
import { hint } from "../common/widgets.js";
import { chips, choice, remover, text, value } from "../forms/controls.js";
import { quoted } from "../forms/field.js";
import { adder, adderMenu, details, item, line, row, section, using } from "../forms/layout.js";
import { payload, permission, wakeable } from "./payload.js";

const MODES = [
  ["deploy", "Deploy its Solidity"],
  ["fixed", "Use a fixed address"],
];
const STRATEGIES = [
  ["deployIfMissing", "if it is missing"],
  ["deployAlways", "always"],
];

export const addressesOf = (names) => names.aliases().map((alias) => `$actor.address:${alias}`);

export function planStart(plan, names) {
  const [runtime, bundle] = [plan.at("runtime"), names.bundleOf(plan)];
  const step = runtime.at("stepId");
  const starter = { offers: names.aliases(), placeholder: "the owner" };
  return [
    row("Title", text(plan.at("title"), "Title", { isKept: true })),
    row("Start step", choice(step, "Start step", Object.keys(bundle?.steps ?? {}))),
    row("Starter", text(plan.at("execution", "starterAlias"), "Starter", starter)),
    row("Gas cap", value(runtime.at("maxTotalGas"), "Gas cap", { placeholder: "none" })),
    payload(runtime.at("payload"), bundle?.steps[step.text], addressesOf(names)),
    wakeUps(runtime, runtime.at("payload"), bundle, names),
  ];
}

/** Older files keep the allow list in the payload, and it is edited where it stands. */
export function wakeUps(runtime, sent, bundle, names) {
  const isInPayload = sent.at("__wakeUp").exists && !runtime.at("wakeUp").exists;
  const field = isInPayload ? sent.at("__wakeUp") : runtime.at("wakeUp");
  const given = [...field.at("steps").members, field.at("default")].filter((one) => one.exists);
  const entry = (member) => [
    line(
      ["To wake", html("code", {}, member.key)],
      remover(member, `the wake-up of ${member.key}`),
    ),
    permission(
      {
        callers: member.at("rpc"),
        owners: member.at("internal", "allow"),
        rules: member.at("internal", "fromXRC137"),
      },
      { who: addressesOf(names), rules: [] },
    ),
  ];
  const places = [...wakeable(bundle).map((name) => field.at("steps", name)), field.at("default")];
  const offers = places.filter((one) => !one.exists).map((one) => [one.key, () => one.set({})]);
  return section(
    "Wake-ups",
    "",
    given.map(entry),
    !given.length && hint("No allow list is given here."),
    adderMenu(field, "Allow a wake-up", offers),
  );
}

export function planSetup(plan, names) {
  const [execution, offers] = [plan.at("execution"), names.aliases()];
  const executors = (label, ...keys) => row(label, chips(execution.at(...keys), label, { offers }));
  const rules = names.bundleOf(plan)?.rules ?? [];
  const contracts = plan.at("testSetup", "contracts");

  async function addContract() {
    const taken = contracts.members.map((one) => one.at("key").text);
    const key = await askName("Add a setup contract", { taken });
    if (key) await contracts.append({ key: quoted(key), mode: "deploy", source: { code: '""' } });
  }
  return [
    row("Owner", text(execution.at("ownerAlias"), "Owner", { offers, placeholder: "owner" })),
    section(
      "Executors",
      "Who may execute the orchestration and each rule, besides the owner.",
      executors("Orchestration", "xrc729Executors"),
      rules.map((rule) => executors(rule, "xrc137ExecutorsByContractAlias", rule)),
    ),
    section(
      "Setup contracts",
      "A rule reaches one as `${addr:KEY}`.",
      contracts.members.map((contract) => setupContract(contract, offers)),
      adder(contracts, "Add a setup contract", addContract),
    ),
  ];
}

function setupContract(field, aliases) {
  const isDeployed = ["", "deploy"].includes(field.at("mode").text.toLowerCase());
  const deployment = {
    contractName: ["Contract's name", text, true],
    "source.code": ["Solidity", using(text, { isLong: true, isCode: true }), true],
    constructorArgs: ["Arguments", using(value, { placeholder: "[]" }), true],
    "deploy.by": ["Deployed by", using(text, { offers: aliases, placeholder: "owner" }), true],
    "deploy.strategy": ["Deploy", using(choice, STRATEGIES), true],
  };
  const head = [
    text(field.at("key"), "Key", { isKept: true, isCode: true }),
    choice(field.at("mode"), "Mode", MODES),
  ];
  const body = details(field, isDeployed ? deployment : { address: ["Address", value, true] });
  return item(field, `contract ${field.at("key").text}`, head, body);
}
