// A test's contracts on a private chain: start a session, wake a step, jump the clock.

import { ask } from "../common/dialogs.js";
import { get, post } from "../common/server.js";
import * as ui from "../common/widgets.js";
import { quoted } from "../forms/field.js";
import { stage } from "./stage.js";

const POLL_MS = 700;
const ABOUT =
  "This deploys the test on a private chain. " +
  "Start its sessions, wake waiting steps and jump the clock as you like.";

export async function byHand(editor, mocks) {
  const [panel, moves, drawn] = [ui.box("run"), ui.bar(), stage()];
  const clock = html("span", { class: "value muted", role: "timer" });
  const duration = ui.input("Duration", { size: 4 }, "1h");
  const move = (verb, body = {}) => post(`/hand/${verb}`, body).then(refresh);
  const jump = ui.button("Jump the clock", () => move("advance", { duration: duration.value }));
  const close = ui.button("Close the chain", () => move("close"));
  const controls = ui.box("progress", ui.bar(clock, ui.spring(), duration, jump, close), moves);
  const deploy = async () =>
    (await editor.save()) && move("open", { path: editor.path, mocks: mocks() });
  const closed = ui.empty("Try the process by hand", ABOUT, ui.primary("Deploy", deploy));
  let last;

  async function wake({ session, graph, step }, aliases) {
    const bundle = Object.values(editor.found.bundles).find((one) => one.graph === graph);
    const fields = Object.entries(bundle?.steps[step].inputs ?? {}).map(([name, type]) => {
      const entry = ui.input(name, { placeholder: type });
      return {
        name,
        type,
        field: type === "bool" ? ui.select(name, ["", "true", "false"]) : entry,
      };
    });
    const by = ui.select("By", aliases);
    function send() {
      const given = fields
        .filter(({ field }) => field.value)
        .map(({ name, type, field }) => [
          name,
          type === "string" ? quoted(field.value) : field.value,
        ]);
      return move("wake", { session, step, by: by.value, payload: Object.fromEntries(given) });
    }
    const form = [
      ui.labelled("By", by),
      fields.map(({ name, field }) => ui.labelled(name, field)),
      ui.hint("A field that is left empty is not sent. `$alias` stands for an address."),
    ];
    await ask(`Wake ${step}`, form, "Wake", send);
  }

  async function refresh() {
    const view = await get("/hand");
    const { now, ...state } = view?.path === editor.path ? view : {};
    if (now) clock.textContent = new Date(now * 1000).toUTCString().replace("GMT", "UTC");
    if (JSON.stringify(state) === last) return;
    last = JSON.stringify(state);
    const hadFocus = panel.contains(document.activeElement);
    if (now) showChain(state);
    else ui.fill(panel, closed);
    if (hadFocus && !panel.contains(document.activeElement)) {
      (now ? moves : closed).querySelector("button")?.focus();
    }
  }

  function showChain({ waiting, starts, aliases, case: data }) {
    ui.fill(
      moves,
      waiting.map((one) => ui.primary(`Wake ${one.step}`, () => wake(one, aliases))),
      starts.map((session) => ui.button(`Start ${session}`, () => move("start", { session }))),
    );
    if (!controls.parentNode) ui.fill(panel, controls, drawn.element);
    drawn.show(editor.found.bundles);
    const processes = (data.sessions ?? []).flatMap((session) => session.steps);
    const [latest] = processes.toSorted((a, b) => a.span[1] - b.span[1]).slice(-1);
    drawn.light(latest ? data : null, { focus: latest });
  }

  async function watch() {
    for (await ui.sleep(POLL_MS); panel.isConnected; await ui.sleep(POLL_MS)) await refresh();
  }
  await refresh();
  ui.guarded(watch)();
  return panel;
}
