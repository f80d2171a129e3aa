// Calls of the REST API. Values from users' files travel as text, so no number is ever rounded.

const token = new URLSearchParams(location.search).get("token");

class Refusal extends Error {
  constructor({ message, place, remedy }, status) {
    super(message);
    Object.assign(this, { place, remedy, status });
  }
}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== "" && value != null);
  return path + (given.length ? `?${new URLSearchParams(given)}` : "");
}

/** For links and frames, which cannot send a header. */
export const withToken = (path, query) => address(path, { ...query, token });

async function call(method, path, body) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
  const request = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(`/api${path}`, request).catch(() => {
    const remedy = "Start it again with `xgr-suite ui`, and open the new address.";
    throw new Refusal({ message: "the workbench has stopped", remedy });
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const unexplained = { message: "the workbench broke down", remedy: "See its terminal." };
  throw new Refusal(answer?.message ? answer : unexplained, response.status);
}

export const get = (path, query) => call("GET", address(path, query));
export const remove = (path, query) => call("DELETE", address(path, query));
export const post = (path, body) => call("POST", path, body);
export const put = (path, body) => call("PUT", path, body);
export const vocabulary = await get("/vocabulary");
