"""XGR's own exported files: unchanged they pass, and changed they fail for the right reason."""

import json

import pytest

FILES = ["kyc_scenario.json", "contract_read_plan.json", "api_saves_plan.json"]


def test_the_three_files_pass_the_same_way_every_time(project, corpus):
    bundles = []
    for out in ("first.json", "second.json"):
        files = [corpus / name for name in FILES]
        done = project.cli("run", *files, "--mocks", corpus / "test_api_routes.json", "--out", out)
        assert done.returncode == 0, done.output
        bundle = project.read_json(out)
        for measured in (bundle, *bundle["cases"]):
            del measured["durationMs"]
        del bundle["runId"], bundle["startedAt"]
        bundles.append(bundle)
    assert bundles[0] == bundles[1]
    kyc, read, api = bundles[0]["cases"]
    assert [(s["pid"], s["stepId"], s.get("parentPid")) for s in kyc["sessions"][0]["steps"]] == [
        ("1:1", "arm_kyc_request", None),
        ("1:2", "wait_for_kyc_request", "1:1"),
        ("1:3", "collect_customer_information", "1:2"),
        ("1:4", "analyze_information_documents", "1:3"),
        ("1:5", "verify_customer_data", "1:3"),
        ("1:6", "verify_identity_document", "1:3"),
        ("1:7", "screen_pep_sanctions", "1:3"),
        ("1:8", "live_verification", "1:4"),
        ("1:9", "customer_accepted", "1:8"),
        ("1:10", "notify_order_kyc_valid", "1:9"),
    ]
    assert read["sessions"][0]["steps"][0]["contractSaves"] == {"readValue": "42"}
    assert api["sessions"][0]["steps"][0]["apiSaves"] == {"Ok": True, "notOk": "not exist"}
    assert not any(case.get("fidelity") for case in (kyc, read, api))


ORDER = "scenarios.0.steps.2.payload"
CHECK = "plans.0.expectations.timeline.0.alternatives.0"
GATE = "__wakeUp.steps.wait_for_kyc_result.internal"


@pytest.mark.parametrize(
    ("file", "path", "value", "cause"),
    [
        (0, f"{ORDER}.pepMatch", True, "`[pepMatch] == false` is false with pepMatch = true"),
        (0, f"{ORDER}.fullName", "", "receive_order (1:1) was invalid: required input [fullName]"),
        (0, f"{ORDER}.totalAmount", "lots", 'cannot cast "lots" to uint256'),
        (0, f"{ORDER}.KycSessionId", 9, "found nobody: owner1"),
        (0, f"{ORDER}.{GATE}.allow", ["$actor.address:owner"], "denied: the caller owner1"),
        (0, f"{ORDER}.{GATE}.fromXRC137", [], "denied: the rule NotifyOrderKycValid"),
        (0, "scenarios.0.steps.0.payload.__wakeUp", {}, "denied: the allow list has no entry"),
        (0, "scenarios.0.steps.7.expect.timeline.0.valid", False, "every rule held"),
        (0, "scenarios.0.steps.7.expect.finalStep", "cancel_order", 'is "fulfill_order", not'),
        (1, "plans.0.runtime.payload.AmountA", 49, "`[AmountA] >= 50` is false with AmountA = 49"),
        (1, f"{CHECK}.contractReadAssertions.0.value", 43, 'read readValue is "42", not 43'),
        (2, f"{CHECK}.apiAssertions.0.value", False, "api Ok is true, not false"),
    ],
)
def test_a_change_fails_with_its_cause(project, corpus, file, path, value, cause):
    holder = data = json.loads((corpus / FILES[file]).read_text())
    *keys, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    for key in keys:
        holder = holder[key]
    holder[last] = value
    [result] = project.run(
        project.write("changed.json", data), mocks=[corpus / "test_api_routes.json"]
    )
    assert result.status == "failed"
    assert cause in result.causes[0]
