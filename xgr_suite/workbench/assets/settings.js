// xgr-suite.toml, checked as it is typed.

import { heading } from "./common/widgets.js";
import { Editor } from "./forms/editor.js";

export async function settingsPage(_, __, wishes) {
  const editor = await Editor.open("xgr-suite.toml", wishes);
  const about = prose("Networks, allowed hosts and agents are kept in `xgr-suite.toml`.");
  return [
    heading("Settings", about, editor.actions()),
    html("div", { class: "split single" }, editor.card([editor.sourceTab()])),
  ];
}
