"""Our small codecs against the general libraries, and our parsers against any input."""

from contextlib import suppress

import eth_abi
from eth_account import Account as EthAccount
from hypothesis import given
from hypothesis import strategies as st

from xgr_suite.chain.transactions import Transaction
from xgr_suite.errors import ChainError
from xgr_suite.formats import references
from xgr_suite.signers.accounts import development_account
from xgr_suite.xdala import abi, receipts, words
from xgr_suite.xdala.events import event
from xgr_suite.xdala.faults import EvaluationError

WORD = st.integers(0, 2**256 - 1)
FIELDS = st.lists(WORD | st.binary(max_size=70), max_size=5).map(lambda fields: [*fields, b"tail"])


def types(fields):
    return ["uint256" if isinstance(field, int) else "bytes" for field in fields]


@given(st.lists(FIELDS, min_size=1, max_size=3))
def test_words_agree_with_eth_abi(tuples):
    assert words.pack_tuples(tuples) == eth_abi.encode(
        [f"({','.join(types(t))})" for t in tuples], tuples
    )
    data = eth_abi.encode(types(tuples[0]), tuples[0])
    read = {"uint256": words.number, "bytes": words.blob}
    assert [read[kind](data, n) for n, kind in enumerate(types(tuples[0]))] == tuples[0]


@given(
    st.integers(0, 2**40),
    WORD,
    st.binary(max_size=300),
    st.sampled_from([None, "0x" + "00" * 20, "0x" + "12" * 20]),
)
def test_transactions_are_signed_as_eth_account_signs_them(nonce, value, data, to):
    sender = development_account("sender")
    ours = Transaction(sender, to, data, value).signed(
        nonce=nonce, gas=127, gas_price=128, chain_id=31337
    )
    fields = {
        "nonce": nonce,
        "gas": 127,
        "gasPrice": 128,
        "chainId": 31337,
        "value": value,
        "data": data,
    }
    assert (
        ours
        == EthAccount.sign_transaction(
            fields | ({"to": to} if to else {}), sender.secret
        ).raw_transaction
    )


@given(st.lists(st.sampled_from([0, 32, 416, 2**255]) | st.binary(max_size=5), max_size=14))
def test_any_log_gives_a_receipt_or_a_clear_error(fields):
    log = {
        "address": receipts.ENGINE_ADDRESS,
        "topics": [receipts.META_TOPIC],
        "data": abi.hex_of(words.pack(fields)),
    }
    with suppress(ChainError):
        assert receipts.decode_receipt({"transactionHash": "0x1", "logs": [log]}).payload == {}
    assert receipts.decode_receipt({"logs": [log | {"address": "0x" + "1" * 40}]}) is None


@given(
    st.sampled_from([b"", bytes.fromhex("08c379a0"), bytes.fromhex("4e487b71")]),
    FIELDS,
    st.integers(0, 200),
)
def test_any_revert_data_gives_a_reason(selector, fields, length):
    assert abi.revert_reason((selector + words.pack(fields))[:length], {})


@given(
    st.lists(
        st.sampled_from(["E", "(", ")", ",", " ", "uint", "indexed", "x", "[]", "event "]),
        max_size=9,
    )
)
def test_any_event_declaration_parses_or_is_refused(parts):
    with suppress(EvaluationError):
        declared = event("".join(parts))
        assert len(declared.names) == len(declared.types)


@given(
    st.lists(
        st.sampled_from(["$", "{", "}", "addr:", "var:", "actor.address:", "x", "\n"]), max_size=8
    )
)
def test_exactly_the_references_that_are_found_are_filled(parts):
    text, asked = "".join(parts), []
    assert references.fill(text, lambda name: asked.append(name) or name) == text
    assert asked == list(references.references_in(text))
