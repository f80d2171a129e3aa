// One conversation with its verdicts, in the report's own view.

import { advice } from "../common/advice.js";

/** The checks that passed come last and unfolded, where the report folds them away. */
export function debuggerView(data) {
  const body = caseBody({ ...data, place: "" });
  for (const fold of body.querySelectorAll(".folded")) {
    body.append(Object.assign(fold, { open: true }));
  }
  const reasons = data.checks?.map(([, , , , reason]) => reason);
  const where = advice([data.error, reasons]);
  if (where) body.insertBefore(where, body.querySelector(".conversation"));
  return body;
}
