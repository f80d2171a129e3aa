// Getting from one page to another.

import { address } from "./server.js";

const route = (name, query) => address(`#/${name}`, query);

export const go = (name, query) => void (location.hash = route(name, query));
export const redraw = () => void dispatchEvent(new Event("redraw"));
export const link = (label, name, query, attributes = {}) =>
  html("a", { href: route(name, query), ...attributes }, label);

/** What the open page wishes of the shell: `save`, `run`, `isDirty`, `isOutdated`, `settled`. */
export const page = {};
