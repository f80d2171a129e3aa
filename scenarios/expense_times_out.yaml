# A timeout path. The clock skips the two days.
title: An expense that nobody decides on is escalated after two days
actors: [company, employee]

bundles:
  expense: ../bundles/expense_approval.json

steps:
  - start: expense
    payload: {employee: $employee, amount: 120_000_000_000_000_000_000}

  - advance: 47h
  - {expect: expense, final: await_decision, status: waiting}

  - expect: expense
    steps: {await_decision: invalid, reimburse: absent}
    final: escalate
  - balance: employee
    change: 0
