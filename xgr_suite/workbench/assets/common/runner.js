// One run as the user sees it: its progress, its questions, and pause and stop.

import { advice } from "./advice.js";
import { ask } from "./dialogs.js";
import { link, page } from "./pages.js";
import { get, post } from "./server.js";
import {
  badge,
  bar,
  box,
  button,
  count,
  figure,
  fill,
  guarded,
  problem,
  sleep,
} from "./widgets.js";

const STATUSES = ["passed", "failed", "pending", "error", "skipped"];
const OVER = ["done", "stopped", "broken"];
const TONES = { broken: "error", stopped: "skipped", paused: "pending" };
const LONGEST_WAIT_MS = 300;

export function shares(counts, total = 0) {
  const left = total - Object.values(counts).reduce((sum, number) => sum + number, 0);
  const share = (tone, size) => size > 0 && html("i", { class: tone, style: `flex-grow: ${size}` });
  return box(
    "shares",
    STATUSES.map((status) => share(status, counts[status])),
    share("left", left),
  );
}

function tally({ counts, total }) {
  const seen = STATUSES.filter((status) => counts[status]);
  const words = seen.map((status) => `${figure(counts[status])} ${status}`).join(", ");
  const finished = seen.reduce((sum, status) => sum + counts[status], 0);
  if (finished < total) return `${words || "0"} of ${figure(total)}`;
  return seen.length === 1 ? count(total, "case") : words;
}

/** `onProgress` gets the cases that are new; `onEnd` gets all of them, also at a pause. */
export function runner({ onProgress = () => {}, onEnd = () => {} }) {
  const summary = html("div", { class: "bar spring", role: "status", "aria-label": "Run" });
  const trouble = box("trouble");
  const order = (verb, body) => post(`/runs/${run.id}/${verb}`, body);
  const controls = {
    pause: button("Pause", () => order("pause")),
    resume: button("Resume", async () => void guarded(follow)(await order("resume"))),
    stop: button("Stop", async () => {
      const wasPaused = run.state === "paused";
      const stopped = await order("stop");
      if (wasPaused) draw(stopped);
    }),
  };
  const element = box("progress", bar(summary, Object.values(controls)), trouble);
  element.hidden = true;
  const { visit } = page;
  let run;

  function draw(progress) {
    const { state, status, counts, total, result, error } = (run = progress);
    const { isStored, isExploration, activity } = progress;
    const word = { done: status, broken: "not run" }[state] ?? state;
    fill(
      summary,
      badge(state === "done" ? status : (TONES[state] ?? "running"), word),
      isExploration && html("span", { class: "spring" }, activity),
      !isExploration && state !== "broken" && [html("span", {}, tally(run)), shares(counts, total)],
      isStored &&
        link(...(isExploration ? ["Findings", "exploration"] : ["Full report", "result"]), {
          file: result,
        }),
    );
    fill(trouble, error && [problem(error), advice(error.remedy)]);
    const hadFocus = Object.values(controls).includes(document.activeElement);
    controls.pause.hidden = !["running", "pausing"].includes(state) || total < 2;
    controls.resume.hidden = state !== "paused";
    controls.stop.hidden = OVER.includes(state);
    element.hidden = false;
    if (hadFocus && document.activeElement.hidden) {
      element.querySelector("button:not([hidden])")?.focus();
    }
  }

  async function answer({ title, lines, agreement }) {
    const terms = html("pre", { class: "terms", tabindex: 0 }, lines.join("\n"));
    await order("answer", { agrees: await ask(title, terms, agreement) });
  }

  async function follow(progress) {
    const outcomes = [];
    for (let wait = 20; ; wait = Math.min(wait * 1.2, LONGEST_WAIT_MS)) {
      draw(progress);
      for (const outcome of progress.outcomes) outcomes.push(outcome);
      onProgress(progress);
      if (OVER.includes(progress.state) || progress.state === "paused") {
        await onEnd({ ...progress, outcomes });
        return progress;
      }
      if (progress.state === "asking") await answer(progress.question);
      await sleep(wait);
      if (page.visit !== visit) return; // the run goes on, and is found again by `rejoin`
      progress = await get(`/runs/${progress.id}`, { since: outcomes.length });
    }
  }

  /** Follows a run that is still under way or paused: one of this file, or else any. */
  async function rejoin(path) {
    const isOurs = ({ state, paths }) => !OVER.includes(state) && (!path || paths.includes(path));
    const found = (await get("/runs")).findLast(isOurs);
    if (found) await follow(await get(`/runs/${found.id}`));
  }

  const start = async (request, where = "/runs") => follow(await post(where, request));
  return { element, start, rejoin: guarded(rejoin) };
}
