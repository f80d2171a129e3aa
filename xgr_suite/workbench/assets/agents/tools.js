// The stubs that stand in for an agent's tools.

import { askName } from "../common/dialogs.js";
import { vocabulary } from "../common/server.js";
import { box, hint } from "../common/widgets.js";
import { choice, remover, text, value } from "../forms/controls.js";
import { quoted } from "../forms/field.js";
import { adder, details, item, line, row, using } from "../forms/layout.js";

const ANSWER = {
  output: ["Answers", using(value, { placeholder: '{"status": "shipped"}' })],
  error: ["Gives the error", text],
  fault: ["Fails with", using(choice, vocabulary.faults)],
};

export function toolsForm(root) {
  const field = root.at("sandbox");
  const about = hint("With stubs here, the agent calls them in place of its real tools.");
  if (typeof field.data === "string") return [about, row("File", text(field, "File"))];

  async function add() {
    const taken = field.members.map((one) => one.at("name").text);
    const name = await askName("Add a tool", { taken, placeholder: "find_order" });
    if (name) await field.append({ name: quoted(name), output: {} });
  }
  return [about, field.members.map(tool), adder(field, "Add a tool", add)];
}

function tool(field) {
  const name = text(field.at("name"), "Name of the tool", { isKept: true, isCode: true });
  const fields = {
    description: ["Description", text, true],
    parameters: ["Parameters", using(value, { isLong: true })],
    cases: ["Cases", cases],
    ...ANSWER,
  };
  return item(
    field,
    `tool ${field.key + 1}`,
    [name],
    details(field, fields, { elsewhere: ["name"] }),
  );
}

function cases(field) {
  const entry = (one) => [
    line(["When", value(one.at("when"), "Arguments")], remover(one, `case ${one.key + 1}`)),
    box("nested", details(one, ANSWER, { elsewhere: ["when"], more: "Answer" })),
  ];
  const add = adder(field, "Add a case", () => field.append({ when: {}, output: {} }));
  return box("stack tight", field.members.map(entry), add);
}
