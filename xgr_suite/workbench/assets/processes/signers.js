// The aliases that a test needs on the chosen network, and unlocking them.

import { ask } from "../common/dialogs.js";
import { get, post } from "../common/server.js";
import { badge, box, button, hint, input, labelled, on, table } from "../common/widgets.js";

const NAME = "Signers";
const TONES = { unlocked: "passed", locked: "pending", missing: "failed", broken: "failed" };

/** Gives the tab, and `count`, which marks it with the number of aliases that cannot sign. */
export function signersTab(editor, network) {
  const standsIn = ({ state }) => state === "missing" && network.value === "local";
  const isStuck = (signer) => !standsIn(signer) && !["unlocked", "address"].includes(signer.state);

  async function load() {
    const tab = editor.tabs.tab(NAME);
    tab.dataset.count = "";
    const signers = await get("/signers", { path: editor.path, network: network.value });
    tab.dataset.count = signers.filter(isStuck).length || "";
    return signers;
  }

  async function unlock(alias) {
    const password = input("Password", { type: "password" });
    const work = () =>
      post("/signers/unlock", { alias, network: network.value, password: password.value });
    const form = [
      labelled("Password", password),
      hint("The key is held in memory for 20 minutes."),
    ];
    if (await ask(`Unlock ${alias}`, form, "Unlock", work)) await reload();
  }

  async function reload() {
    await editor.tabs.reload();
    editor.tabs.tab(NAME).focus();
  }

  function row(signer) {
    const { alias, address, state, remark } = signer;
    const lock = () => post("/signers/lock", { alias, network: network.value }).then(reload);
    const actions = {
      locked: button("Unlock", () => unlock(alias), { "aria-label": `Unlock ${alias}` }),
      unlocked: button("Lock", lock, { "aria-label": `Lock ${alias}` }),
    };
    const standing = [badge(TONES[state] ?? "skipped", state), box("muted", remark)];
    return [
      [html("b", {}, alias), box("muted value", address)],
      standsIn(signer) ? badge("passed", "development") : standing,
      actions[state],
    ];
  }

  async function panel() {
    const columns = { [`Alias on ${network.value}`]: "", State: "150px", "": "100px" };
    const advice =
      network.value === "local"
        ? "On the local chain, an alias with no stored key gets a funded development account."
        : `Store a key with \`xgr-suite signer import ALIAS --network ${network.value}\`.`;
    const unsaved = editor.isDirty() && hint("These are the aliases of the saved file.");
    return box("stack", table(columns, (await load()).map(row)), hint(advice), unsaved);
  }

  // A file with faults has no aliases to count, and the editor says so already.
  const count = () => load().catch(() => {});
  on(network, "change", () => editor.tabs.show(NAME));
  on(editor, "save", count);
  return { tab: [NAME, panel], count };
}
