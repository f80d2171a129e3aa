"""Hashes, selectors, gas and permits, against published values and an independent signer."""

import json

import pytest
from eth_account import Account as EthAccount

from xgr_suite.formats.discovery import load_cases
from xgr_suite.settings import Settings
from xgr_suite.signers.accounts import development_account
from xgr_suite.xdala import receipts
from xgr_suite.xdala.abi import hex_of, text_hash
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.gas import rule_gas
from xgr_suite.xdala.orchestration import accepted_hashes, parse_orchestration
from xgr_suite.xdala.permits import sign_permit, verify_permit

SIGNER = development_account("signer")
MESSAGES = {
    "SessionPermit": {
        "ostcId": "é",
        "ostcHash": "0x" + "ab" * 32,
        "sessionId": 1,
        "maxTotalGas": 0,
    },
    "xdalaPermit": {},
    "ControlPermit": {"sessionId": 1, "action": "kill", "stepId": ""},
    "ControlPermitV2": {
        "runner": "0x" + "11" * 20,
        "sessionId": 1,
        "action": "wake",
        "stepId": "A",
    },
}


def test_selector_and_topics():
    assert hex_of(receipts.EXECUTE.selector) == "0x8de372a2"
    assert (
        receipts.META_TOPIC == "0xa4ebdba0cf1f61b30f0ef514e54980760a2ff9df2b2928f64cc31bee4215bb00"
    )
    assert (
        receipts.EXTRAS_TOPIC
        == "0x1009332adf66b9bea087cc2be9a3bb72155a92950043582532fd4fab5b2ee75f"
    )


def test_the_three_hashes_of_an_orchestration():
    join = {"from": [{"when": "VALID", "node": " P "}], "waitonjoin": "drain", "mode": "all"}
    start = {"onInvalid": {}, "onValid": {"join": join | {"joinid": "J"}, "spawns": ["P"]}}
    other = {"rule": "0x" + "2" * 40, "onValid": {"spawns": []}}
    structure = {"S": start | {"rule": "0x" + "1" * 40}, "P": other, "J": other}
    text = json.dumps({"name": "dropped", "structure": structure, "id": "demo"})
    normal = "1bd65d578e7e41b5c9d4ebce8e0ad84436cafa9310874e85bfbe0da205d78c7f"
    ordered = "626be5d7c0aeb3c6c8ca37a1244401e0c90965b3a7355b33329d38dfdd1b52cb"
    assert text_hash(parse_orchestration(text).normal_text()).hex() == normal
    assert {h.hex() for h in accepted_hashes(text)} == {
        normal,
        ordered,
        text_hash(text).hex(),
        "0" * 64,
    }


def test_the_normal_form_gives_every_hash_that_xgr_exported(corpus):
    plans = [plan for case in load_cases([corpus], Settings()) for plan in case.plans.values()]
    assert len(plans) == 4
    for plan in plans:
        ours = hex_of(text_hash(plan.bundle.graph.normal_text()))
        assert ours == plan.place.data["source"]["ostcHash"]


def gas(rule, **terms):
    terms = {"encrypted": False, "wait_sec": 0, "spawns": 0} | terms
    return rule_gas(json.dumps(rule)).total(True, **terms)


def test_worked_validation_gas():
    assert (gas({}), gas({}, encrypted=True)) == (10_000, 12_000)
    inputs = {"Qty": {"type": "int64"}, "Note": {"type": "string", "default": ""}}
    rule = {"payload": inputs, "rules": ["[Qty] >= 3"]}
    assert gas(rule) == 13_250
    rule["onValid"] = {"payload": {"left": "[Qty] - 3", "tag": "q-[Qty]"}}
    assert gas(rule, wait_sec=7200, spawns=2) == 16_150


@pytest.mark.parametrize(
    ("expression", "extra"),
    [
        ("[5,6].map(v, v*2)", 2000),
        ("[L].exists(v, v > 1)", 250 + 800 + 64 * 600),
        ("[s].matches('a+')", 250 + 800 + 4000),
        ("[a] >= ", 250 + 600),
    ],
)
def test_expression_gas(expression, extra):
    assert gas({"rules": [expression]}) == 11_200 + extra


def envelope(kind="SessionPermit"):
    message = {"from": SIGNER.address, **MESSAGES[kind], "expiry": 100}
    return sign_permit(kind, message, 31337, SIGNER.sign)


def resigned(permit):
    typed = {key: value for key, value in permit.items() if key != "signature"}
    signed = EthAccount.sign_typed_data(SIGNER.secret, full_message=typed)
    return typed | {"signature": hex_of(bytes(signed.signature))}


@pytest.mark.parametrize("kind", MESSAGES)
def test_permits_are_signed_as_eth_account_signs_them(kind):
    assert envelope(kind) == resigned(envelope(kind))
    assert verify_permit(envelope(kind), (kind,), 31337, 100).signer == SIGNER.address


def test_the_spellings_that_clients_send():
    permit = envelope()
    permit["types"]["SessionPermit"][2]["type"] = "bytes32"
    permit = resigned(permit)
    permit["message"] |= {"sessionId": "1", "expiry": "0x64"}
    permit["signature"] = permit["signature"][:-2] + f"{int(permit['signature'][-2:], 16) - 27:02x}"
    capitalised = {key[0].upper() + key[1:]: value for key, value in permit.items()}
    assert (
        verify_permit(capitalised | {"Owner": "x"}, ("SessionPermit",), 31337, 0).message["expiry"]
        == 100
    )


@pytest.mark.parametrize(
    ("part", "change", "refusal"),
    [
        ("message", {"expiry": 99}, "expired"),
        ("message", {"from": "0x" + "22" * 20}, "not signed by it"),
        ("domain", {"chainId": 1643}, "for chain 1643"),
        ("domain", {"name": "Other"}, "domain name"),
    ],
)
def test_a_permit_with_wrong_terms_is_refused_even_if_well_signed(part, change, refusal):
    permit = envelope()
    permit[part] |= change
    with pytest.raises(RefusedError, match=refusal):
        verify_permit(resigned(permit), ("SessionPermit",), 31337, 100)


def test_a_changed_misused_or_malformed_permit_is_refused():
    changed = envelope()
    changed["message"]["sessionId"] = 2
    unsigned = envelope() | {"signature": "0x" + "00" * 65}
    for permit in (changed, unsigned, envelope("xdalaPermit"), envelope() | {"types": 5}, [], {}):
        with pytest.raises(RefusedError):
            verify_permit(permit, ("SessionPermit",), 31337, 0)
