// One conversation with its verdicts, in the report's own view.

/** The checks that passed come last and unfolded, where the report folds them away. */
export function debuggerView(data) {
  const body = caseBody({ ...data, place: "" });
  for (const fold of body.querySelectorAll(".folded")) {
    body.append(Object.assign(fold, { open: true }));
  }
  return body;
}
