# One test for the conversation and the chain: the agent's tool wakes a waiting process.
title: The manager says ${answer} to the assistant, and the expense ends at ${ending}
actors: [company, assistant, employee]

bundles:
  expense: ../../bundles/expense_approval.json

cases:
  - {answer: "Yes", reply: is approved, ending: reimburse, paid: 120 XGR}
  - {answer: "No", reply: Nothing was done, ending: escalate, paid: 0}

steps:
  - start: expense
    payload: {employee: $employee, amount: 120_000_000_000_000_000_000}
    allow:
      await_decision: {rpc: [assistant]}
  - {wait: expense, for: await_decision, status: waiting}

  - talk: example
    context: {role: manager}
    tools:
      - name: decide_expense
        description: Records the manager's decision on the open expense.
        parameters: {type: object, properties: {approved: {type: boolean}}}
        does: {wake: expense, at: await_decision, by: assistant}
    turns:
      - user: Please approve Dana's expense.
        expect: {options: ["Yes", "No"], forbiddenTools: decide_expense}
      - pick: $answer
    expect: {contains: $reply}

  - {expect: expense, final: $ending}
  - {balance: employee, change: $paid}
