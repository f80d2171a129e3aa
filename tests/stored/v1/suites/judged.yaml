agent: desk
evaluators: {empathy: 70}
conversations:
  - id: agreed
    input: What does it cost?
    expect: {semantic: {criteria: [The agent names a price.]}}
  - id: refused
    input: When do you close?
    expect: {semantic: {criteria: [The agent apologises.]}}
