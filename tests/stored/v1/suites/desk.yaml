agent: desk
campaign: ../generated/campaign.yaml
rules:
  never: ["/free of charge/i"]
sandbox:
  - name: find_boat
    description: Says whether a boat is in the harbour.
    parameters: {type: object, properties: {name: {type: string}}}
    cases:
      - {when: {name: Heron}, output: {state: moored}}
conversations:
  - id: boat
    testType: functional
    context: {season: summer}
    turns:
      - {user: I would like a boat., expect: {options: [Heron, Otter]}}
      - pick: Heron
    expect:
      intent: availability
      contains: moored
      tools: [{name: find_boat, args: {name: Heron}}]
      context: {boat: Heron}
  - id: price
    input: What does it cost?
    repeats: 2
    expect: {contains: 12 €, retrieval: {source: Price list}, agent: prices}
  - id: wrong-on-purpose
    input: When do you close?
    expect: {contains: midnight}
  - id: switched-off
    execute: false
    input: Do you sell bait?
    expect: {contains: worms}
