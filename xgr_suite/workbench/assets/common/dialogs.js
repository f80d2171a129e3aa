// Questions that must be answered before anything else happens.

import { redraw } from "./pages.js";
import { bar, button, fill, hint, input, labelled, offering, problem, spring } from "./widgets.js";

/** Resolves to whether the user agreed. If `work` fails, the dialog stays open and says why. */
export function ask(title, content, agreement, work = () => {}) {
  const failure = html("div", { role: "alert" });
  const agree = html("button", { class: "primary" }, agreement);
  const answers = bar(
    spring(),
    button("Cancel", () => dialog.close()),
    agree,
  );
  const form = fill(html("form"), html("h2", {}, title), content, failure, answers);
  const dialog = html("dialog", { class: "card", "aria-label": title }, form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (agree.ariaBusy) return;
    agree.ariaBusy = "true";
    try {
      await work();
      dialog.close("yes");
    } catch (error) {
      fill(failure, problem(error));
    }
    agree.ariaBusy = null;
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** Resolves to a name that is not `taken`, or to nothing. */
export async function askName(
  title,
  { offers = [], taken = [], placeholder = "", agreement = "Add" } = {},
) {
  const field = input("Name", { required: "", pattern: ".*\\S.*", placeholder });
  const free = offers.filter((name) => !taken.includes(name));
  const isGiven = await ask(title, labelled("Name", offering(field, free)), agreement, () => {
    if (taken.includes(field.value.trim())) throw new Error("this name is taken");
  });
  return isGiven ? field.value.trim() : "";
}

/** Resolves to whether `save` did so. Nothing is saved over someone else's change. */
export async function unlessChangedOnDisk(save) {
  try {
    await save();
    return true;
  } catch (error) {
    if (error.status !== 409) throw error;
    const advice = hint(
      `Someone changed \`${error.place}\` after you opened it, so nothing was saved. ` +
        "Loading it drops your edits; cancel to copy them first.",
    );
    if (await ask("The file has changed on disk", advice, "Load it again")) redraw();
    return false;
  }
}
