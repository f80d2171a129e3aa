// What a scenario deploys, and who takes part.

import { muted } from "../common/widgets.js";
import { conditions } from "../forms/conditions.js";
import { chips, choice, keyName, text, truth, value } from "../forms/controls.js";
import { quoted } from "../forms/field.js";
import * as layout from "../forms/layout.js";

const { adder, adderMenu, addKey, details, item, pairs, row, section, using } = layout;
const ZERO_ADDRESS = `0x${"0".repeat(40)}`;

const SEARCH_TERMS = {
  assume: ["Assume of a field", conditions],
  invariants: ["Invariants", using(value, { isLong: true })],
  intended: ["Intended faults", value],
  forbid: ["Faults that fail it", chips],
  schedule: ["Schedule", value],
};

export function setupForm(root, names) {
  const actors = chips(root.at("actors"), "Actors", { placeholder: "Add an alias…" });
  return [
    row("Title", text(root.at("title"), "Title")),
    section(
      "Actors",
      "Aliases for accounts. The first owns whatever names no other owner.",
      actors,
    ),
    section("Bundles", "", bundles(root.at("bundles"), names)),
    section(
      "Setup contracts",
      "They are deployed first. A rule reaches one as `${addr:NAME}`.",
      contracts(root.at("contracts"), names),
    ),
    section(
      "Variables",
      "A rule reaches one as `${var:NAME}`.",
      pairs(root.at("variables"), "a variable", using(text, { isKept: true })),
    ),
    section(
      "Searching for faults",
      "What a search may try, and what must hold on every path.",
      details(root, SEARCH_TERMS),
    ),
  ];
}

function bundles(field, names) {
  const files = names.files("bundle");
  const actors = using(chips, { offers: [...names.actors, "*"] });
  function entry(member) {
    const rules = names.bundles[member.key]?.rules;
    const isInPlace = typeof member.at("file").data === "object";
    const source = isInPlace
      ? () => muted("It is written out under Source.")
      : using(choice, files);
    const fields = {
      file: ["File", source, !member.at("orchestration").exists],
      owner: ["Owner", using(choice, names.actors, "the first actor"), true],
      executors: ["May also start it", actors],
      bundleId: ["Bundle in the file", text],
      encrypt: ["Rules to encrypt", using(chips, { offers: rules })],
    };
    const body = details(
      member.long((file) => ({ file })),
      fields,
      { elsewhere: [] },
    );
    return item(member, `bundle ${member.key}`, [keyName(member, "Name of the bundle")], body);
  }
  const add = () => addKey(field, "Add a bundle", quoted(files[0] ?? ""));
  return [field.members.map(entry), adder(field, "Add a bundle", add)];
}

function contracts(field, names) {
  const sources = names.files("contract");
  const fields = {
    source: ["Solidity file", using(text, { offers: sources, isCode: true })],
    code: ["Solidity", using(text, { isLong: true, isCode: true })],
    artifact: ["Artifact", value],
    address: ["Address", value],
    "erc20.symbol": ["Token symbol", text],
    "erc20.decimals": ["Token decimals", value],
    "erc20.balances": ["Token balances", (part) => pairs(part, "a holder")],
    name: ["Contract's name", text],
    args: ["Arguments", using(value, { placeholder: "[$owner, 5000]" })],
    by: ["Deployed by", using(choice, names.actors)],
    always: ["Deploy anew", using(truth, "yes, by default")],
  };
  function entry(member) {
    const long = member.long((word) => ({ [shortKey(word)]: word }));
    const name = keyName(member, "Name of the contract");
    return item(member, `contract ${member.key}`, [name], details(long, fields, { elsewhere: [] }));
  }
  const kinds = {
    "A test token": { erc20: { symbol: "TEST", decimals: "18", balances: {} } },
    "From a Solidity file": { source: quoted(sources[0] ?? "") },
    "From Solidity typed here": { code: '""' },
    "One that is deployed already": { address: ZERO_ADDRESS },
  };
  const offers = Object.entries(kinds).map(([kind, fresh]) => [
    kind,
    () => addKey(field, "Add a setup contract", fresh),
  ]);
  return [field.members.map(entry), adderMenu(field, "Add a setup contract", offers)];
}

function shortKey(word) {
  if (/^0x[0-9a-f]{40}$/i.test(word)) return "address";
  return word.endsWith(".sol") ? "source" : "artifact";
}
