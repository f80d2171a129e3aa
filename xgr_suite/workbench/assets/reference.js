// The REST API, drawn from its own OpenAPI document.

import { withToken } from "./common/server.js";
import { heading, table } from "./common/widgets.js";

export async function referencePage() {
  const source = withToken("/openapi.json");
  const { paths, components } = await (await fetch(source)).json();
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, about]) => ({ path, method, ...about })),
  );

  function row({ method, path, description, parameters = [], requestBody }) {
    const body = requestBody?.content["application/json"].schema.$ref.split("/").at(-1);
    const queries = parameters.filter((one) => one.in === "query").map((one) => `?${one.name}`);
    const fields = [...queries, ...Object.keys(components.schemas[body]?.properties ?? {})];
    return [
      html("span", { class: "value" }, html("b", {}, method.toUpperCase()), ` ${path}`),
      prose(description),
      html("span", { class: "value muted" }, fields.join(", ")),
    ];
  }
  const columns = { Request: "30%", "What it does": "", Takes: "24%" };
  const groups = [...Map.groupBy(operations, (operation) => operation.tags[0])];
  const about = prose("Send the token of this page's address as `Authorization: Bearer TOKEN`.");
  return [
    heading("REST API", about, html("a", { class: "button", href: source }, "openapi.json")),
    groups.map(([name, members]) => [html("h2", {}, name), table(columns, members.map(row))]),
  ];
}
