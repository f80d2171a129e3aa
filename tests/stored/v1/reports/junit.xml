<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="xgr-suite" time="0.294" tests="2" failures="1" errors="0" skipped="0">
  <testsuite name="scenarios/share.yaml" time="0.082" timestamp="2027-01-04T16:15:39+00:00" tests="2" failures="1" errors="0" skipped="0">
    <testcase name="A crew of 4 pays 30 each" classname="scenarios/share.yaml" file="scenarios/share.yaml" time="0.079" />
    <testcase name="A crew of 5 pays 25 each" classname="scenarios/share.yaml" file="scenarios/share.yaml" time="0.003">
      <failure type="failed" message="share: split #1 output each is 24, not 25">  share  session 1 of owner
    1:1 split  valid    +0s  53,852 gas

  ✗ share: split #1 output each: expected 25, got 24

  Cause: share: split #1 output each is 24, not 25</failure>
    </testcase>
  </testsuite>
</testsuites>
