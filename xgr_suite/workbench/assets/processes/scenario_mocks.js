// The answers that a scenario gives to its rules' API calls.

import { box, unique } from "../common/widgets.js";
import { chips, choice, keyName, remover, text, value } from "../forms/controls.js";
import * as layout from "../forms/layout.js";

const { adder, adderMenu, addKey, details, item, line, pairs, row, section, using } = layout;
const FRESH = { body: {} };
const FAULTS = [
  ["timeout", "it never answers"],
  ["connection", "it cannot be reached"],
];
const REPLY = {
  status: ["Status", using(value, { placeholder: "200" }), true],
  body: ["JSON body", using(value, { isLong: true }), true],
  text: ["Text body", using(text, { isLong: true })],
  headers: ["Headers", (field) => pairs(field, "a header", text)],
  delay: ["Delay", using(value, { placeholder: "800ms" })],
  fault: ["Failure", using(choice, FAULTS)],
};

export function mocksForm(root, names) {
  const mocks = root.at("mocks");
  const called = unique(Object.values(names.bundles).flatMap((bundle) => bundle.routes));
  const offers = [
    ...called
      .filter((route) => !mocks.keys.includes(route))
      .map((route) => [route, () => mocks.at(route).set(FRESH), "a rule calls this"]),
    ["Another route", () => addKey(mocks, "Add a route", FRESH, { placeholder: "GET /rates" })],
  ];
  const files = chips(root.at("mockFiles"), "Files of routes", { offers: names.files("mocks") });
  return [
    section(
      "Routes",
      "A rule's API call is answered from here, and never sent.",
      mocks.members.map(route),
      adderMenu(mocks, "Add a route", offers),
    ),
    section("Files of routes", "", files),
    section(
      "Meant not to answer",
      "Hosts and addresses whose failure is what you test.",
      chips(root.at("unreachable"), "Meant not to answer"),
    ),
  ];
}

function route(field) {
  const card = (...body) => item(field, `route ${field.key}`, [keyName(field, "Route")], body);
  if (typeof field.data === "string") return card(row("Reply", value(field, "Reply")));
  const reply = (one) => details(one, REPLY, { elsewhere: [] });
  const isSeries = Array.isArray(field.data);
  const add = () => (isSeries ? field.append(FRESH) : field.set([field.data, FRESH]));
  const numbered = (one) => [
    line([html("b", {}, `Reply ${one.key + 1}`)], remover(one, `reply ${one.key + 1}`)),
    box("nested", reply(one)),
  ];
  return card(
    isSeries ? field.members.map(numbered) : reply(field),
    adder(field, "Add a later reply", add),
  );
}
