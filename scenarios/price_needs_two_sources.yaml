# A 2-of-3 join. The mock's delay is virtual, so the case takes milliseconds.
title: Two agreeing sources set the price without waiting for a slow third
actors: [publisher]

contracts:
  feed: ../contracts/examples/PriceFeed.sol

bundles:
  oracle: ../bundles/price_oracle.json

mocks:
  GET alpha.example/price/XGR-EUR: {body: {price: 99.00}, delay: 7s}
  GET beta.example/price/XGR-EUR: {body: {price: 42.10}}
  GET gamma.example/price/XGR-EUR: {body: {price: 42.20}}

steps:
  - start: oracle
    payload: {pair: XGR-EUR}

  - expect: oracle
    steps:
      publish: {valid: true, input: {priceAlpha: 0}}
    order: [quote_beta, publish, quote_alpha]
    count: {publish: 1}

  - read: feed
    call: cents()(uint256)
    is: 4215
  - event: Published(uint256 cents)
    from: feed
    count: 1
