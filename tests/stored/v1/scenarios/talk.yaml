title: The desk confirms a rental
actors: [renter, keeper]
contracts:
  coin: {erc20: {balances: {renter: 100, keeper: 1_000_000_000_000_000_000_000}}}
bundles:
  rental: ../bundles/rental.json
mocks:
  GET /wind: {body: {knots: 7}}
steps:
  - start: rental
    payload: {hours: 2, keeper: $keeper}
    allow: {confirm: {rpc: [keeper]}}
  - {wait: rental, for: confirm, status: waiting}
  - talk: desk
    tools:
      - name: confirm
        parameters: {type: object, properties: {agreed: {type: boolean}}}
        does: {wake: rental, at: confirm, by: keeper}
    turns:
      - user: Book it, please.
    expect: {tools: confirm, contains: booked}
  - {expect: rental, steps: {confirm: valid}}
