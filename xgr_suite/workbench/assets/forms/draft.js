// A document's unsaved text. The server makes each edit, so comments and long numbers are kept.

import { post } from "../common/server.js";

export class Draft extends EventTarget {
  #latest = Promise.resolve();
  #earlier = [];
  #typingIn;

  constructor(path, text) {
    super();
    Object.assign(this, { path, text });
  }

  /** Work is done in the order of its asking, each on the text that the one before left. */
  #after(work) {
    return (this.#latest = this.#latest.catch(() => {}).then(work));
  }

  async #read(edits) {
    const answer = await post("/draft/edit", { path: this.path, text: this.text, edits });
    Object.assign(this, { kind: answer.kind, data: answer.data, problem: answer.problem });
    return answer.text;
  }

  /** All the typing in one field is one step back, and leaves the form as it is drawn. */
  #become(text, typingIn) {
    if (text === this.text) return;
    if (!typingIn || typingIn !== this.#typingIn) this.#earlier.push(this.text);
    [this.text, this.#typingIn] = [text, typingIn];
    this.dispatchEvent(new Event("change"));
  }

  parse = () => this.#after(() => this.#read([]));

  /** `plan` gives the edits once their turn has come. */
  edit = (plan, typingIn) =>
    this.#after(async () => this.#become(await this.#read(plan()), typingIn));

  retype = (text) => this.#become(text, "source");

  undo = () =>
    this.#after(() => {
      [this.text, this.#typingIn] = [this.#earlier.pop() ?? this.text, null];
      this.dispatchEvent(new Event("change"));
    });

  /** Fails, once, if the last edit did: what the user typed is then not in the text. */
  settled() {
    const latest = this.#latest;
    this.#latest = latest.catch(() => {});
    return latest;
  }
}
