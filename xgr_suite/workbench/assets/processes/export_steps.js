// The steps of one of XGR's scenarios.

import { choice, picker, text, value } from "../forms/controls.js";
import { quoted } from "../forms/field.js";
import { adderMenu, details, item, row, using } from "../forms/layout.js";
import { expectations } from "./export_expect.js";
import { addressesOf, wakeUps } from "./export_plan.js";
import { payload, wakeable } from "./payload.js";
import { STATUSES } from "./verdicts.js";

const SESSION = "$session.id:";
const onSession = (name) => ({ session: SESSION + name, runner: `$session.owner:${name}` });

export function scenarioSteps(scenario, names) {
  const steps = scenario.at("steps");
  const plans = new Map(
    scenario.at("plans").members.map((one) => [one.at("key").text, one.at("plan")]),
  );
  const planOf = (start) => plans.get(start.at("bundleKey").text);
  const bundleOf = (start) => planOf(start) && names.bundleOf(planOf(start));
  const starts = steps.members.filter((step) => step.at("type").text === "startSession");
  const nameOf = (start) => start.at("saveAs").text || start.at("bundleKey").text;
  const sessions = new Map(starts.map((start) => [nameOf(start), bundleOf(start)]));

  function start(step) {
    const [bundle, first] = [bundleOf(step), step.at("runtime", "stepId")];
    const name = first.text || planOf(step)?.at("runtime", "stepId").text;
    const head = [
      ...["Start", choice(step.at("bundleKey"), "Plan", [...plans.keys()])],
      ...["at", choice(first, "Step", Object.keys(bundle?.steps ?? {}), "the plan's step")],
      ...["by", choice(step.at("starter"), "By", names.aliases(), "the plan's starter")],
    ];
    // The plan's own payload lies under this one, so nothing is required here.
    const described = bundle?.steps[name] && { ...bundle.steps[name], required: [], defaults: {} };
    return [
      head,
      details(step, { saveAs: ["Name of the session", using(text, { reshapes: true }), true] }),
      payload(step.at("payload"), described, addressesOf(names)),
      wakeUps(step.at("runtime"), step.at("payload"), bundle, names),
    ];
  }

  function session(step) {
    const name = step.at("session").text.replace(SESSION, "");
    const pick = (other) => step.update(onSession(other));
    return [
      picker(step.at("session"), "Session", [...sessions.keys()], name, pick),
      sessions.get(name),
    ];
  }

  function wait(step) {
    const [list, bundle] = session(step);
    const head = [
      ...["Wait until", choice(step.at("stepId"), "Step", wakeable(bundle)), "of", list],
      ...["is", choice(step.at("status"), "Status", STATUSES)],
    ];
    const fields = {
      timeoutMs: ["Give up after, in ms", value],
      occurrence: ["Occurrence", value],
    };
    return [head, details(step, fields)];
  }

  function assert(step) {
    const [list, bundle] = session(step);
    return [["Expect of", list], expectations(step.at("expect"), bundle, false)];
  }

  const kinds = { startSession: start, waitForStep: wait, assertSession: assert };
  const unknown = (step) => [["An unknown kind of step"], value(step, "Step")];
  const [latest = "", bundle] = [...sessions].at(-1) ?? [];
  const fresh = {
    "Start a session": { type: "startSession", bundleKey: quoted([...plans.keys()][0] ?? "") },
    "Wait for a step": {
      type: "waitForStep",
      ...onSession(latest),
      stepId: quoted(wakeable(bundle)[0] ?? ""),
      status: "done",
    },
    "Expect of a session": {
      type: "assertSession",
      ...onSession(latest),
      expect: { timeline: [] },
    },
  };
  const offers = Object.entries(fresh).map(([label, step]) => [label, () => steps.append(step)]);
  return [
    row("Title", text(scenario.at("title"), "Title", { isKept: true })),
    steps.members.map((step) =>
      item(step, `step ${step.key + 1}`, ...(kinds[step.at("type").text] ?? unknown)(step)),
    ),
    adderMenu(steps, "Add a step", offers),
  ];
}
