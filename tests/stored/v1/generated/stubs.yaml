# Generated from tool schemas. Each output is a placeholder for a real answer.
- name: find_boat
  description: Says whether a boat is in the harbour.
  parameters: {type: object, properties: {name: {type: string}}}
  output: {ok: true}
