# One scenario, run once for each row of its table.
title: An invoice is rejected when ${case}
actors: [buyer, supplier]

contracts:
  suppliers: {source: ../contracts/examples/SupplierRegistry.sol, args: [$supplier, 5000]}
  usd: {erc20: {symbol: USD, decimals: 6, balances: {buyer: 1_000_000_000}}}

bundles:
  invoice: ../bundles/invoice_payment.json

cases:
  - {case: it is over the limit, euros: 5000.01, fx: {body: {rates: {USD: 1.08}}}, stopsAt: check_supplier}
  - {case: the rate is absurd, euros: 100, fx: {body: {rates: {USD: 108}}}, stopsAt: convert}
  - {case: the rate service is down, euros: 100, fx: {status: 503}, stopsAt: convert}
  - {case: the rate service hangs, euros: 100, fx: {fault: timeout}, stopsAt: convert}
  - {case: the buyer lacks the funds, euros: 4000, fx: {body: {rates: {USD: 1.08}}}, stopsAt: pay}

mocks:
  GET /rates: $fx

steps:
  - start: invoice
    payload: {invoiceId: INV-205, supplier: $supplier, amountEur: $euros}
  - expect: invoice
    steps:
      $stopsAt: invalid
    final: reject
  - balance: supplier
    token: usd
    is: 0

# The process handles a transfer that fails, so `xgr-suite explore` is not to report it.
intended:
  reverted-call: [pay]
