# The second row is wrong on purpose, so that results hold a failure.
title: A crew of ${crew} pays ${each} each
bundles:
  share: ../bundles/share.json
cases:
  - {crew: 4, each: 30}
  - {crew: 5, each: 25}
steps:
  - {start: share, payload: {crew: $crew}}
  - {expect: share, steps: {split: {valid: true, output: {each: $each}}}}
