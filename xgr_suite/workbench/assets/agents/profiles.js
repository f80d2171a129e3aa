// How agents and judges are reached: listing, trying and editing their profiles.

import { ask } from "../common/dialogs.js";
import { rowMenu } from "../common/files.js";
import { go, redraw } from "../common/pages.js";
import { get, post, put, remove } from "../common/server.js";
import * as ui from "../common/widgets.js";

/** By kind: its name, and the fields that it has. */
const KINDS = {
  openai: ["OpenAI-compatible server", "url", "model", "keyEnv", "instructions"],
  watsonx: ["watsonx Orchestrate", "url", "agent", "environment", "keyEnv", "instructions"],
  a2a: ["A2A", "url", "keyEnv", "instructions"],
  http: ["JSON endpoint", "url", "keyEnv", "instructions"],
  python: ["Python function", "function", "instructions"],
};
const FIELDS = {
  url: ["URL", { placeholder: "http://127.0.0.1:8080/v1", pattern: "https?://.+", required: "" }],
  model: ["Model"],
  agent: ["Agent's name or id"],
  environment: ["Environment"],
  function: ["Function", { placeholder: "bot.py:answer", required: "" }],
  keyEnv: [
    "Environment variable that holds the key",
    {
      placeholder: "MY_AGENT_KEY",
      pattern: "[A-Z_][A-Z0-9_]*|[a-z_]*",
      title: "A name, not the key",
    },
  ],
  instructions: ["Instructions"],
};

export async function profileList() {
  const profiles = await get("/agents");
  const names = profiles.map(({ name }) => name);

  function row(profile) {
    const { name, form, hasStoredKey, isBuiltIn } = profile;
    const where = [form.url || form.function, form.model || form.agent].filter(Boolean).join("  ");
    const key = form.keyEnv
      ? html("code", {}, form.keyEnv)
      : ui.muted(hasStoredKey ? "stored" : "none");
    return [
      [html("b", {}, name), ui.box("muted value", isBuiltIn ? "built in; needs no model" : where)],
      KINDS[form.kind][0],
      key,
      rowMenu(name, [
        ["Test the connection", () => sayHello(name)],
        ["Talk in the playground", () => go("playground", { agent: name })],
        !isBuiltIn && ["Edit", () => edit(profile, [])],
        !isBuiltIn && ["Remove", () => removeProfile(name)],
      ]),
    ];
  }
  const add = ui.button("Add a profile", () => edit({ name: "", form: { kind: "openai" } }, names));
  return [
    ui.box("bar section", html("h2", {}, "Profiles"), ui.spring(), add),
    ui.table({ Name: "", Kind: "220px", Key: "150px", "": "56px" }, profiles.map(row)),
  ];
}

async function sayHello(name) {
  ui.notify(`Saying hello to ${name}…`);
  const [turn] = await post(`/agents/${encodeURIComponent(name)}/invoke`, { messages: ["Hello"] });
  if (turn.error) throw new Error(turn.error);
  ui.notify(`${name} answered in ${Math.round(turn.agentMs)} ms: ${turn.reply.slice(0, 200)}`);
}

async function removeProfile(name) {
  const note = ui.hint("Its table is taken out of `xgr-suite.toml`.");
  const work = () => remove(`/agents/${encodeURIComponent(name)}`);
  if (await ask(`Remove ${name}?`, note, "Remove", work)) redraw();
}

function control(key, given = "") {
  const [label, attributes] = FIELDS[key];
  if (key === "environment") return ui.select(label, ["draft", "live"], given);
  return ui.input(label, attributes, given, key === "instructions" ? "textarea" : "input");
}

async function edit({ name: oldName, form }, taken) {
  const name = ui.input("Name", { required: "", pattern: "[\\w\\-]+" }, oldName);
  const kind = ui.select(
    "Kind",
    Object.entries(KINDS).map(([key, [label]]) => [key, label]),
    form.kind,
  );
  const controls = Object.fromEntries(
    Object.keys(FIELDS).map((key) => [key, control(key, form[key])]),
  );
  const keys = () => KINDS[kind.value].slice(1);
  const fields = ui.box("stack");
  const draw = () =>
    ui.fill(
      fields,
      keys().map((key) => ui.labelled(FIELDS[key][0], controls[key])),
    );
  ui.on(kind, "change", draw);
  draw();

  function store() {
    if (taken.includes(name.value)) throw new Error("there is a profile of this name already");
    const given = keys().map((key) => [key, controls[key].value.trim()]);
    return put(`/agents/${name.value}`, { kind: kind.value, ...Object.fromEntries(given) });
  }
  const content = [
    !oldName && ui.labelled("Name", name),
    ui.labelled("Kind", kind),
    fields,
    ui.hint("The profile holds no key, so it can be shared. Its rarer keys are under Settings."),
  ];
  if (await ask(oldName ? `Edit ${oldName}` : "Add a profile", content, "Save", store)) redraw();
}
