# Written by xgr-suite explore. It expects what happened; check that it should.
title: "share: it starts with crew = 7"

steps:
  - start: share
    payload: {crew: 7}
  - expect: share
    steps:
      split: invalid
forbid: [hard-error, reverted-call, denied-wake-up, repeated-effect]

bundles:
  share: ../bundles/share.json
