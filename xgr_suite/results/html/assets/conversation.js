// What the user and the agent said, with the agent's tool calls between.

function conversation({ about, attempts }) {
  const fold = (attempt, index) => html("details", index ? {} : { open: "" },
    html("summary", {}, html("span", { class: `badge ${attempt.status}` }, attempt.status),
      ` ${attempt.name} `, html("span", { class: "muted" }, attempt.reason)),
    transcript(attempt));
  return html("div", { class: "conversation" },
    html("h3", {}, "Conversation ", html("small", {}, about)),
    attempts.map(attempts.length > 1 ? fold : transcript));
}

function transcript({ turns = [], remarks = [] }) {
  return html("div", { class: "transcript" },
    turns.flatMap((turn, index) => [
      html("div", { class: "speaker" }, turn.speaker, html("small", {}, `turn ${index + 1}`)),
      html("div", { class: "said user" }, turn.user),
      html("div", { class: "speaker" }, turn.agent, html("small", {}, turn.time)),
      answer(turn),
    ]),
    remarks.map((remark) => html("p", { class: "muted" }, remark)));
}

function answer({ tools = [], reply, error, options = [], remarks = [] }) {
  return html("div", { class: "said" },
    tools.map((tool) => html("div", { class: "tool value" }, tool.call,
      (tool.error || tool.result) &&
        html("div", { class: tool.error ? "failed" : "muted" }, `→ ${tool.error || tool.result}`))),
    reply,
    error && html("div", { class: "failed" }, error),
    options.length && html("div", { class: "options" }, options.map((label) => html("span", {}, label))),
    remarks.map((remark) => html("div", { class: "value muted" }, remark)));
}
