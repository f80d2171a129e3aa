title: The north quay is deep enough
variables: {tides: "http://127.0.0.1"}
bundles:
  tide: ../bundles/tide.json
mockFiles: [../recordings/tide.json]
steps:
  - {start: tide, payload: {quay: north}}
  - {expect: tide, steps: {look: {valid: true, api: {depth: 140}}}}
