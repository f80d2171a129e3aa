conversations:
  - id: draft-prices-caac
    title: I need help with prices.
    execute: false
    source: generated from a description
    input: I need help with prices.
    expect:
      semantic: {criteria: ["The agent helps with prices, or asks for what it needs to do so."]}
  - id: draft-prices-2728
    title: "What can you tell me about prices?"
    execute: false
    source: generated from a description
    input: "What can you tell me about prices?"
    expect:
      semantic: {criteria: ["The agent helps with prices, or asks for what it needs to do so."]}
