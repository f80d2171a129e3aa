// xgr-suite.toml, checked as it is typed, beside the settings that are needed most.

import { box, card, heading, hint } from "./common/widgets.js";
import { Editor } from "./forms/editor.js";

const EXAMPLES = {
  "Answer every test's API calls from a file, or let some through":
    'mocks = ["mocks/routes.json"]\nallow_hosts = ["api.example"]',
  "Give a value to `${var:api}`": '[variables]\napi = "https://api.example"',
  "Name the profiles that sheets use": '[sheets]\nagent = "support"\njudge = "grader"',
  "Add a network": '[networks.staging]\nrpc_url = "https://rpc.staging.example"\nchain_id = 1887',
};

export async function settingsPage(_, __, wishes) {
  const editor = await Editor.open("xgr-suite.toml", wishes);
  const example = ([about, text]) => [hint(about), html("pre", { class: "terms" }, text)];
  const examples = box("stack", Object.entries(EXAMPLES).map(example));
  return [
    heading("Settings", html("span", { class: "value" }, editor.path), editor.actions()),
    box(
      "split wide",
      editor.card([editor.sourceTab()]),
      card("Examples", "column", html("h2", {}, "Examples"), box("scroller", examples)),
    ),
  ];
}
