// What every conversation of a suite is held to: evaluators and rules.

import { vocabulary } from "../common/server.js";
import { box, capital, hint, on } from "../common/widgets.js";
import { checkbox, chips, placed, remover, text } from "../forms/controls.js";
import { adder, addKey, row, section } from "../forms/layout.js";

const USUAL_THRESHOLD = "70";

export function scoringForm(root) {
  const field = root.at("evaluators");
  const sets = Object.entries(vocabulary.scores);
  const builtIn = sets.flatMap(([name, members]) => [name, ...Object.keys(members)]);
  const own = field.members.filter(({ key }) => !builtIn.includes(key));
  const fresh = { asks: '""', threshold: USUAL_THRESHOLD };
  const rules = (mode, placeholder) =>
    row(capital(mode), chips(root.at("rules", mode), capital(mode), { placeholder }));
  return [
    section(
      "Rules",
      "They hold for every reply. A `/pattern/` is matched as it is; the judge decides the others.",
      rules("always", "Add one, such as: answer in German"),
      rules("never", "Add one, such as: quote a price"),
    ),
    sets.map(([name, members], index) =>
      section(
        `${capital(name)} evaluators`,
        index === 0 && "The judge scores each conversation from 0 to 100. A lower score fails.",
        Object.entries(members).map(([member, asks]) =>
          builtInEvaluator(field.at(member), field.at(name), asks),
        ),
      ),
    ),
    section(
      "Your own evaluators",
      "",
      own.map(ownEvaluator),
      adder(field, "Add an evaluator", () => addKey(field, "Add an evaluator", fresh)),
    ),
  ];
}

/** An evaluator with no threshold of its own has that of its `set`. */
function builtInEvaluator(field, set, asks) {
  if (field.at("asks").exists) return ownEvaluator(field);
  const threshold = Number(field.exists ? field.text : set.text);
  const name = capital(field.key.replace("_", "-"));
  const turn = (isOn) => field.set(isOn ? USUAL_THRESHOLD : set.exists ? "0" : undefined, null);
  const about = box("", checkbox(field, name, threshold > 0, turn), hint(asks));
  return box("evaluator", about, threshold > 0 && slider(field, name, threshold));
}

function ownEvaluator(field) {
  const placeholder = "The agent sounds like a calm librarian.";
  const asks = text(field.at("asks"), `What ${field.key} asks`, { isKept: true, placeholder });
  const threshold = field.at("threshold");
  return box(
    "evaluator",
    box("stack tight", html("b", {}, field.key), asks),
    slider(threshold, field.key, Number(threshold.text)),
    remover(field, field.key),
  );
}

function slider(field, name, threshold) {
  const attributes = { type: "range", min: 1, max: 100, "aria-label": `Threshold of ${name}` };
  const range = html("input", { ...attributes, value: threshold, ...placed(field, "slider") });
  const shown = html("span", { class: "figure" }, `${threshold}`);
  on(range, "input", () => (shown.textContent = range.value));
  on(range, "change", () => field.type(range.value));
  return box("slider", range, shown);
}
