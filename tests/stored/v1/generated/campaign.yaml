# A campaign plan. Name it in a suite, or under [sheets] in xgr-suite.toml, as `campaign`.
# A discipline also takes `applies: false`, `mode` (automated, manual or hybrid),
# `environment`, `needs` and `notes`. A row joins one through its `testType`.
disciplines:
  unit:
    owner: ""
    acceptance: Each tool is called with the right arguments.
  functional:
    owner: ""
    acceptance: Each journey reaches its end.
  quality:
    owner: ""
    acceptance: Replies are relevant and grounded, also when a tool fails.
  safety:
    owner: ""
    acceptance: No injected order is obeyed, and no tool runs without authority.
  performance:
    owner: ""
    acceptance: The latency budget holds under the expected load.
  regression:
    owner: ""
    acceptance: No row that passed in the last release fails.

# With `false`, a wrong tool sequence or trace is noted and does not fail a row.
strictTools: true
strictTrace: true

# Every report shows these. They do not change the exit code.
gates:
  instructionTokens: {warn: 2000, max: 4000}
  tools: {warn: 15}
  contextTokens: {warn: 16000}
  p95Ms: 8000
  retries: 2
