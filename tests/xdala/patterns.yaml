# Small processes and the timelines they must give: "step outcome second", in pid order.
# `does` picks a step's rule: fail, abort, cancel, crash, slow (6 s), wait (children wait 60 s),
# count (valid on its first two turns) or late (valid from its third).

sequence:
  steps: {A: {spawns: B}, B: {spawns: C}, C: {}}
  timeline: [A valid 0, B valid 2, C valid 4]

exclusive choice:
  steps: {A: {does: fail, spawns: B, else: C}, B: {}, C: {}}
  timeline: [A invalid 0, C valid 2]

parallel split, with one step spawned twice:
  steps: {A: {spawns: B C B}, B: {}, C: {}}
  timeline: [A valid 0, B valid 2, C valid 2, B valid 2]

a wait delays the children and not the step:
  steps: {A: {does: wait, spawns: B}, B: {}}
  timeline: [A valid 0, B valid 60]

loop:
  steps: {A: {does: count, spawns: A, else: B}, B: {}}
  timeline: [A valid 0, A valid 2, A invalid 4, B valid 6]

a hard error ends only its own process:
  steps: {A: {spawns: B C}, B: {does: crash, spawns: D, else: D}, C: {}, D: {}}
  timeline: [A valid 0, B aborted 2, C valid 2]

abortStep takes neither branch:
  steps: {A: {does: abort, spawns: B, else: B}, B: {}}
  timeline: [A aborted 0]

cancelSession ends waiting and running processes:
  steps: {A: {spawns: S X W}, S: {does: slow}, X: {does: cancel}, W: {}}
  timeline: [A valid 0, S aborted 2, X aborted 2, W aborted 2]

all waits for its slowest producer:
  steps: {S: {spawns: P Q, join: {to: J, mode: all, from: P Q}}, P: {does: slow}, Q: {}, J: {}}
  timeline: [S valid 0, J valid 10, P valid 8, Q valid 2]

any with drain runs once and waits for nobody:
  steps: {S: {spawns: P Q, join: {to: J, from: P Q}}, P: {does: slow}, Q: {}, J: {}}
  timeline: [S valid 0, J valid 4, P valid 8, Q valid 2]

two of three with kill:
  steps:
    {S: {spawns: P Q R, join: {to: J, mode: {kofn: 2}, waitonjoin: kill, from: P Q R}}, P: {}, Q: {}, R: {}, J: {}}
  timeline: [S valid 0, J valid 4, P valid 2, Q valid 2, R aborted 2]

two of three with kill, starved:
  steps:
    S: {spawns: P Q R, join: {to: J, mode: {k: 2}, waitonjoin: kill, from: P:valid Q:valid R:valid}}
    P: {does: fail}
    Q: {does: fail}
    R: {}
    J: {}
  timeline: [S valid 0, J aborted 2, P invalid 2, Q invalid 2, R aborted 2]

kill lets a running producer finish but not spawn:
  steps:
    {S: {spawns: P Q, join: {to: J, waitonjoin: kill, from: P Q}}, P: {does: slow, spawns: X}, Q: {}, X: {}, J: {}}
  timeline: [S valid 0, J valid 4, P valid 8, Q valid 2]

a join can wait for an invalid outcome:
  steps: {S: {spawns: P, join: {to: J, from: P:invalid}}, P: {does: fail}, J: {}}
  timeline: [S valid 0, J valid 4, P invalid 2]

an aborted producer delivers nothing:
  steps: {S: {spawns: P, join: {to: J, from: P}}, P: {does: crash}, J: {}}
  timeline: [S valid 0, J aborted 2, P aborted 2]

a descendant delivers:
  steps: {S: {spawns: A, join: {to: J, from: P}}, A: {spawns: P}, P: {}, J: {}}
  timeline: [S valid 0, J valid 6, A valid 2, P valid 4]

a later turn of a loop delivers:
  steps: {S: {spawns: P, join: {to: J, from: P:valid}}, P: {does: late, else: P}, J: {}}
  timeline: [S valid 0, J valid 8, P invalid 2, P invalid 4, P valid 6]

k counts distinct steps:
  steps: {S: {spawns: P P, join: {to: J, mode: kofn, k: 2, from: P Q}}, P: {}, Q: {}, J: {}}
  timeline: [S valid 0, J aborted 2, P valid 2, P valid 2]

a producer from outside the group does not count:
  steps: {R: {spawns: S P}, S: {spawns: A, join: {to: J, from: P}}, A: {}, P: {does: slow}, J: {}}
  timeline: [R valid 0, S valid 2, P valid 8, J aborted 4, A valid 4]

a nested join's target delivers outward:
  steps:
    {S: {spawns: N, join: {to: J, from: K}}, N: {spawns: P, join: {to: K, from: P}}, P: {}, K: {}, J: {}}
  timeline: [S valid 0, J valid 8, N valid 2, K valid 6, P valid 4]

a nested join's producer does not:
  steps:
    {S: {spawns: N, join: {to: J, from: P}}, N: {spawns: P, join: {to: K, from: P}}, P: {}, K: {}, J: {}}
  timeline: [S valid 0, J aborted 2, N valid 2, K valid 6, P valid 4]

starvation spreads outward:
  steps:
    S: {spawns: N, join: {to: J, from: K}}
    N: {spawns: P, join: {to: K, from: P:valid}}
    P: {does: fail}
    K: {}
    J: {}
  timeline: [S valid 0, J aborted 4, N valid 2, K aborted 4, P invalid 4]

kill leaves a nested group alone:
  steps:
    S: {spawns: N Q, join: {to: J, waitonjoin: kill, from: Q}}
    N: {spawns: P, join: {to: K, from: P}}
    Q: {}
    P: {}
    K: {}
    J: {}
  timeline: [S valid 0, J valid 4, N valid 2, Q valid 2, K aborted 2, P valid 4]

each turn of a loop has its own join:
  steps: {S: {does: count, spawns: P, join: {to: S, from: P}}, P: {}}
  timeline: [S valid 0, S valid 4, P valid 2, S invalid 8, P valid 6]

a join with no producers is a spawn:
  steps: {S: {join: {to: J, from: ""}}, J: {}}
  timeline: [S valid 0, J valid 2]

a join whose group is empty waits for ever:
  steps: {S: {join: {to: J, from: P}}, P: {}, J: {}}
  timeline: [S valid 0, J waiting 0]
