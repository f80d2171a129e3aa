# A contract read, an API call and a token payment.
title: An invoice within the supplier's limit is paid in dollars
actors: [buyer, supplier]

contracts:
  suppliers: {source: ../contracts/examples/SupplierRegistry.sol, args: [$supplier, 5000]}
  usd: {erc20: {symbol: USD, decimals: 6, balances: {buyer: 10_000_000_000}}}

bundles:
  invoice: ../bundles/invoice_payment.json

mocks:
  GET /rates: {body: {rates: {USD: 1.08}}}

steps:
  - start: invoice
    payload: {invoiceId: INV-204, supplier: $supplier, amountEur: 1250.50}

  - expect: invoice
    steps:
      check_supplier: {valid: true, read: {limitEur: 5000}}
      convert: {valid: true, api: {rate: 1.08}}
      pay: {valid: true, output: {reference: paid-INV-204}}
      reject: absent
    final: pay

  - request: GET /rates
    query: {invoice: INV-204}
    count: 1
  - balance: supplier
    token: usd
    change: 1_350_540_000

# What must hold on every path. `xgr-suite explore` tries to break it.
invariants:
  - name: the supplier gets what `pay` was told to send
    if: [{expect: invoice, steps: {pay: valid}}]
    then: [{balance: supplier, token: usd, change: $pay.amountUsd}]
  - name: no invoice is both paid and rejected
    never: [{expect: invoice, steps: {pay: valid, reject: exists}}]
