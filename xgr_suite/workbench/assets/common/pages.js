// Getting from one page to another.

import { address } from "./server.js";

const route = (name, query) => address(`#/${name}`, query);

export const go = (name, query) => void (location.hash = route(name, query));
export const redraw = () => void dispatchEvent(new Event("redraw"));
export const link = (label, name, query, attributes = {}) =>
  html("a", { href: route(name, query), ...attributes }, label);

/**
 * The open page: a `visit` that is new each time, and whichever of `save`, `run`, `isDirty`,
 * `isOutdated` and `settled` it has put in its `wishes`.
 */
export const page = {};
