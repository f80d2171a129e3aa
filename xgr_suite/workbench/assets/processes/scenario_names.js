// The names that a scenario's fields can be picked from.

import { unique } from "../common/widgets.js";

export function namesIn(root, editor, project) {
  const { bundles, aliases } = editor.found;
  const declared = root.at("actors").members.map((actor) => actor.text);
  const actors = unique([...declared, ...aliases]);
  const contracts = root.at("contracts").keys;
  const starts = root.at("steps").members.filter((step) => step.at("start").exists);
  const sessions = new Map(
    starts.map((step) => [
      step.at("as").text || step.at("start").text,
      bundles[step.at("start").text],
    ]),
  );
  const folder = editor.path.split("/").slice(0, -1);
  return {
    bundles,
    actors: actors.length ? actors : ["owner"],
    contracts,
    /** Each session's bundle. */
    sessions,
    profiles: project.profiles,
    addresses: [...actors, ...contracts].map((name) => `$${name}`),
    rules: Object.entries(bundles).flatMap(([key, { rules }]) =>
      rules.map((rule) => `${key}.${rule}`),
    ),
    columns: (root.at("cases").members[0]?.keys ?? []).map((column) => `$${column}`),
    files: (kind) =>
      project.files.filter((file) => file.kind === kind).map(({ path }) => seenFrom(folder, path)),
  };
}

function seenFrom(folder, path) {
  const parts = path.split("/");
  const differing = folder.findIndex((name, index) => name !== parts[index]);
  const shared = differing < 0 ? folder.length : differing;
  return "../".repeat(folder.length - shared) + parts.slice(shared).join("/");
}
