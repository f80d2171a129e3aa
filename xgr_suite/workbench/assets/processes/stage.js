// A process's graph, lit up by a case, beside the step that is chosen. The views are the report's.

import { advice } from "../common/advice.js";
import { badge, box, button, empty, fill, hint, on } from "../common/widgets.js";

const LIGHTING_MS = 110;
const MOST_DELAYED = 12;
const NARROWEST_TIMELINE = 520;

export function stage() {
  const [above, switcher, drawing] = [box("verdicts"), box("switcher"), box("drawing")];
  const [inspector, below] = [box("inspector"), box("evidence")];
  const scene = box("scene", box("figure-side", switcher, drawing), inspector);
  const element = box("stage", above, scene, below);
  let [bundles, sessions, current, chosen] = [[], [], 0, null];

  const processes = () => sessions.flatMap((session) => session.steps ?? []);
  const bundleOf = (session) => bundles.find((bundle) => bundle.graph === session.graph);

  /** The sessions of a run, or before one, the bundles. */
  function subjects() {
    const ran = sessions.filter(bundleOf).map((session) => ({ session, ...bundleOf(session) }));
    return ran.length ? ran : bundles;
  }

  function draw(isNew) {
    const all = subjects();
    const subject = all[(current = Math.max(Math.min(current, all.length - 1), 0))];
    const choices = all.map(({ session, id }, index) =>
      button(session?.name ?? id, () => switchTo(index), { "aria-pressed": index === current }),
    );
    fill(switcher, choices);
    const none = empty("No graph to show", "It appears once the file names a readable bundle.");
    fill(drawing, subject ? [diagram(subject, isNew), copyOf("legend")] : none);
    inspector.hidden = !subject && !chosen;
    describe(subject);
  }

  function switchTo(index) {
    current = index;
    chosen = subjects()[index].session?.steps?.[0] ?? null;
    draw(false);
    switcher.children[index].focus();
  }

  function diagram({ drawing: markup, session }, isNew) {
    // Drawn by the report's template, which escapes every name.
    const figure = document.createRange().createContextualFragment(markup).firstElementChild;
    if (session) markPath(figure, { links: [], steps: [], ...session });
    for (const node of figure.querySelectorAll(".node")) {
      const name = node.dataset.step;
      const first = session?.steps?.find((step) => step.name === name);
      const label = `Step ${name}${first ? `, ${session.visits[name][0]}` : ""}`;
      filled(node, { tabindex: 0, role: "button", "aria-label": label }, []);
      if (!isNew || !first) continue;
      const delay = Math.min(first.span[1], MOST_DELAYED) * LIGHTING_MS;
      node.style.animation = `light 300ms ${delay}ms backwards`;
    }
    return figure;
  }

  function describe(subject) {
    const name = chosen?.name ?? subject?.entry;
    if (chosen?.key) fill(inspector, stepDetails(chosen));
    else if (subject) fill(inspector, outline(subject, name));
    for (const node of drawing.querySelectorAll(".node")) {
      node.classList.toggle("chosen", node.dataset.step === name);
    }
    for (const row of below.querySelectorAll("[data-process]")) {
      row.classList.toggle("chosen", row.dataset.process === chosen?.key);
    }
  }

  function choose(process, isNew) {
    chosen = process;
    const index = subjects().findIndex(({ session }) => session?.steps?.includes(process));
    if (isNew === undefined && (index < 0 || index === current))
      return describe(subjects()[current]);
    current = Math.max(index, 0);
    draw(isNew);
  }

  function onChoice(event) {
    const { process, step } = event.target.closest("[data-process], .node")?.dataset ?? {};
    if (!(process || step) || (event.key && !["Enter", " "].includes(event.key))) return;
    event.preventDefault();
    const ran = processes().find(({ key }) => key === process);
    if (!ran && !step) return;
    choose(ran ?? { name: step });
    inspector.scrollIntoView({ block: "nearest" });
  }
  on(element, "click", onChoice);
  on(element, "keydown", onChoice);

  /** Shows a case or none. `focus` is the process to begin with; `isQuiet` hides the checks. */
  function light(data, { focus = data?.ticks && stepToBlame(data), isQuiet } = {}) {
    sessions = data?.sessions ?? [];
    const width = Math.max(element.clientWidth, NARROWEST_TIMELINE);
    // The cause goes above the graph, and the checks that follow from it below.
    const { causes, error, checks, planChecks } = (!isQuiet && data) || {};
    fill(above, verdicts({ causes, error }), advice(error));
    fill(
      below,
      box("verdicts", verdicts({ checks, planChecks }), advice(checks)),
      data?.ticks && [html("h3", {}, "Timeline"), box("scrolls", timeline({ ...data, width }))],
      data?.conversation && conversation(data.conversation),
      data && footnotes({ notes: data.notes, place: "" }),
    );
    choose(focus || null, Boolean(data?.checks));
  }

  return {
    element,
    light,
    /** The bundles of the file, as it is now. */
    show(found) {
      const distinct = [...new Map(Object.values(found).map((one) => [one.graph, one])).values()];
      if (JSON.stringify(distinct) === JSON.stringify(bundles) && drawing.children.length) return;
      bundles = distinct;
      draw(false);
    },
    /** Sessions that are still running, of which only the steps' states are known. */
    follow(running) {
      if (JSON.stringify(running) === JSON.stringify(sessions)) return;
      if (running.length > sessions.length) current = running.length - 1;
      [sessions, chosen] = [running, null];
      draw(false);
    },
  };
}

/** What a step's rule asks, where there is no run to tell of. */
function outline({ steps, session }, name) {
  if (!Object.hasOwn(steps, name)) return hint("Choose a step.");
  const { rule, rules, inputs = {}, required, waits } = steps[name];
  const kind = (key) => (required.includes(key) ? inputs[key] : `${inputs[key]}, optional`);
  const fields = Object.keys(inputs).map((key) => [key, kind(key)]);
  const tables = [
    ["Rules", rules.map((text) => [text, ""])],
    ["Inputs", fields],
  ];
  return [
    html("h4", {}, name, html("small", {}, rule), waits && badge("waiting", "can be woken")),
    session?.steps && hint("This step did not run."),
    box("documents", tables.filter(([, rows]) => rows.length).map(valuesTable)),
  ];
}
