# A wake-up over RPC, and an allow list that keeps others out.
title: Only the manager can approve an expense
actors: [company, manager, employee]

bundles:
  expense: ../bundles/expense_approval.json

steps:
  - start: expense
    payload: {employee: $employee, amount: 120_000_000_000_000_000_000}
    allow:
      await_decision: {rpc: [manager]}

  - {wake: expense, at: await_decision, by: employee, payload: {approved: true}, refused: true}
  - advance: 47h
  - {wake: expense, at: await_decision, by: manager, payload: {approved: true}}

  - expect: expense
    steps: {await_decision: valid, escalate: absent}
    final: reimburse
  - balance: employee
    change: 120 XGR
