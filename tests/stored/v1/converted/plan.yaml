title: A crew of three may sail
id: crew-of-three
xgr: {file: xgr/plan.json}

bundles:
  share: bundles/share.json

steps:
  - start: share
    payload: {crew: 3}
  - expect: share
    steps:
      split: valid
