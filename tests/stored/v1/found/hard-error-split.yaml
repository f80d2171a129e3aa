# Found by xgr-suite explore in share.yaml.
# it starts with crew = 0
title: Hard error at split

steps:
  - start: share
    payload: {crew: 0}
forbid: [hard-error]

bundles:
  share:
    file:
      format: xgr-multi-bundle@1
      bundles:
        - bundleId: share
          items:
            - id: share
              meta: {type: xrc729, alias: Share}
              structure: {split: {rule: "cm:xrc137:Split"}}
            - id: Split
              meta: {type: xrc137, alias: Split}
              address: "cm:xrc137:Split"
              payload: {crew: {type: int64}}
              rules: ["[crew] < 7"]
              onValid: {payload: {each: "120 / [crew]"}}
