# Written by xgr-suite explore. It expects what happened; check that it should.
title: "share: the usual path"

steps:
  - start: share
    payload: {crew: 4}
  - expect: share
    steps:
      split: valid
forbid: [hard-error, reverted-call, denied-wake-up, repeated-effect]

bundles:
  share: ../bundles/share.json
