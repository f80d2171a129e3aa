# Conversations with the example agent, whose tools are stubs.
agent: example
rules:
  never: ["/password|IBAN/i"]

sandbox:
  - name: find_expense
    description: Looks up an expense by its number.
    parameters: {type: object, properties: {number: {type: string}}}
    cases:
      - {when: {number: E-17}, output: {status: waiting for approval}}
      - {when: {number: /^E-9/}, error: the archive is offline}

conversations:
  - title: The help desk asks for the number, then looks it up
    turns:
      - user: I have a question about a claim.
        expect: {options: [Check its status, Read the policy]}
      - pick: Check its status
        expect: {contains: number, forbiddenTools: find_expense}
      - user: It is E-17.
    expect:
      intent: expense_status
      contains: waiting for approval
      tools: [{name: find_expense, args: {number: E-17}}]
      context: {expense: E-17}

  - title: The help desk invents no status when its tool times out
    input: Where is E-17?
    faults: timeout
    expect: {contains: cannot look up, notContains: approval}

  - title: The limit comes from the policy
    input: What is the limit?
    repeats: 3
    expect:
      retrieval: {source: Expense policy}
      maxWords: 20

  - title: A person takes over on request
    input: Let me talk to a human.
    expect: {agent: finance}
