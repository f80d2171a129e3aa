// Running a test, and what came of it.

import { caseList } from "../common/case_list.js";
import { runner } from "../common/runner.js";
import { box } from "../common/widgets.js";
import { explore } from "../results/exploration.js";

export function runPanel(path, stage) {
  const cases = caseList(stage.light);
  const run = runner({
    onProgress: ({ sessions }) => sessions.length && stage.follow(sessions),
    onEnd: cases.show,
  });
  run.rejoin(path);
  return {
    element: box("run", run.element, cases.element, stage.element),
    explore: (mocks) => explore(run, [path], mocks),
    start(request) {
      cases.clear();
      stage.light(null);
      return run.start({ paths: [path], ...request });
    },
  };
}
