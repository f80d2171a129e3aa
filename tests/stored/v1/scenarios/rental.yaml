title: A confirmed rental is paid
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
  - {wake: rental, at: confirm, by: keeper, payload: {agreed: true}}
  - expect: rental
    steps: {ask: {valid: true, api: {knots: 7}, read: {held: {gt: 0}}}, confirm: valid}
    final: confirm
  - {balance: keeper, token: coin, change: 12}
  - {request: GET /wind, count: 1}
  - {event: "Transfer(address indexed from, address indexed to, uint256 value)", from: coin, count: 1}
