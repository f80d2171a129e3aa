// A remedy is worded for the command line. This says where its option is in the workbench.

import { hint } from "./widgets.js";

const PLACES = {
  "--mocks": "add a route under API mocks, or for a plan of XGR's, import a file of routes",
  "--allow-host": "list a host that may really be called as `allow_hosts` under Settings",
  "--password-file": "unlock a signer under Signers",
  "--judge": "choose a judge under Options",
  "--agent": "choose the suite's agent under Setup",
};

/** `said` is any data that may hold a remedy. */
export function advice(said) {
  const text = JSON.stringify(said ?? "");
  const places = Object.keys(PLACES).filter((option) => text.includes(option));
  const ways = places.map((option) => PLACES[option]).join("; or ");
  return ways && hint(`In the workbench, ${ways}.`);
}
