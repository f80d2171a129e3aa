agent: desk
sandbox: ../generated/stubs.yaml
conversations:
  - id: price
    title: Price
    input: "What does it cost?"
    expect:
      contains: "12"
      retrieval: {source: Price list}
      agent: prices
      exact: "A boat costs 12 € an hour."
      forbiddenTools: [find_boat]
