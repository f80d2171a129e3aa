// Talk to an agent, pick from the checks that the talk suggests, and keep it as a case.

import { open } from "../common/files.js";
import { link } from "../common/pages.js";
import { get, post } from "../common/server.js";
import * as ui from "../common/widgets.js";

const { bar, box, button, card, empty, fill, input, labelled, on } = ui;
const NEW_SUITE = "scenarios/playground.yaml";

export function playgroundPage({ files, profiles }, { path, agent: wanted }) {
  const suites = files.filter(({ kind }) => kind === "suite").map((file) => file.path);
  const suite = ui.select("Suite", ui.unique([path ?? NEW_SUITE, ...suites]));
  const isBare = !suites.includes(suite.value);
  const agent = ui.select(
    "Agent",
    [["", "as in the suite"], ...profiles],
    wanted ?? (isBare ? profiles.at(-1) : ""),
  );
  const context = input("Context", { placeholder: '{"role": "manager"}', class: "code" });
  const message = input("Message", {
    placeholder: "Say something",
    class: "spring",
    "data-first": "",
  });
  const title = input("Title of the case", { placeholder: "Title of the case", class: "spring" });
  const [talk, moves, picker] = [box("scroller"), bar(), box("scroller")];
  const keeping = bar(title, ui.primary("Save as a case", keep));
  const kept = html("div", { role: "status" });
  talk.ariaLive = "polite";
  let name, ticks;

  function restart() {
    [name, ticks, keeping.hidden] = [null, new Map(), true];
    fill(
      talk,
      empty("Nothing has been said", "The agent answers with the suite's tool stubs in place."),
    );
    fill(
      picker,
      empty("No checks yet", "Each reply suggests some. Tick those that should always hold."),
    );
    fill(moves);
    fill(kept);
  }

  async function play(action, text = "") {
    const opening = { path: suite.value, agent: agent.value, context: context.value.trim() };
    const own = (name ??= await post("/playground", opening));
    const view = await post(`/playground/${own}`, { action, text });
    if (own !== name) return;
    fill(talk, transcript(view.conversation.attempts[0]));
    const flag = (label, kind) =>
      button(label, () => play(kind), { "aria-pressed": action === kind });
    fill(
      moves,
      view.options.map((label) => button(label, () => play("pick", label))),
      ui.spring(),
      view.suggestions.length && [flag("Good reply", "good"), flag("Bad reply", "bad")],
    );
    talk.scrollTop = talk.scrollHeight;
    offer(view.suggestions);
    message.focus();
  }

  function offer(suggestions) {
    const earlier = ticks;
    ticks = new Map();
    function entry({ turn, text, advised, number }) {
      const key = `${turn} ${text} ${advised}`;
      const tick = html("input", { type: "checkbox", value: number });
      tick.checked = earlier.get(key)?.checked ?? advised;
      ticks.set(key, tick);
      return html("label", { class: "check" }, tick, html("span", {}, ui.capital(text)));
    }
    const byTurn = Map.groupBy(
      suggestions.map((one, number) => ({ ...one, number })),
      ({ turn }) => turn,
    );
    fill(
      picker,
      [...byTurn].map(([turn, own]) => [
        html("h3", {}, turn ? `Turn ${turn}` : "The whole conversation"),
        own.map(entry),
      ]),
    );
    keeping.hidden = !suggestions.length;
  }

  async function keep() {
    const chosen = [...picker.querySelectorAll(":checked")].map((tick) => Number(tick.value));
    const saved = await post(`/playground/${name}/save`, { title: title.value, chosen });
    const file = (await get("/project")).files.find((one) => one.path === suite.value);
    fill(kept, `Saved “${saved}” to `, link(suite.value, ...open(file)), ".");
  }

  const send = ui.primary("Send", async () => {
    const text = message.value;
    await play("say", text);
    if (message.value === text) message.value = "";
  });
  on(message, "keydown", ({ key, isComposing }) => key === "Enter" && !isComposing && send.click());
  for (const setting of [suite, agent, context]) on(setting, "change", restart);
  restart();
  return [
    ui.heading(
      "Playground",
      "Talk to an agent, and keep the conversation as a test.",
      [suite, agent, context].map((field) => labelled(field.ariaLabel, field)),
      button("Start again", restart),
    ),
    box(
      "split wide",
      card("Conversation", "column", talk, moves, bar(message, send)),
      card("Checks", "column", html("h2", {}, "Suggested checks"), picker, kept, keeping),
    ),
  ];
}
