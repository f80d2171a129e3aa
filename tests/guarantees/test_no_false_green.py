"""Corrupt one thing that a passing example depends on, and it passes in no way at all."""

import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.agents import command, run
from support.examples import copy_examples
from support.project import REPOSITORY

INVOICE, EXPENSE = "scenarios/invoice_is_paid.yaml", "scenarios/expense_is_approved.yaml"
DESK, SHEET = "scenarios/agents/help_desk.yaml", "scenarios/agents/routing.yaml"
TALK = "scenarios/agents/assistant_approves_expense.yaml"
REGISTRY = "contracts/examples/SupplierRegistry.sol"

# The test, the file to corrupt, and what its checks depend on there, in the last part of `«…»`.
DEPENDENCIES = [
    (INVOICE, INVOICE, "{limitEur: «5000»}"),
    (INVOICE, INVOICE, "read: {«limitEur»:"),
    (INVOICE, INVOICE, "reference: «paid-INV-204»"),
    (INVOICE, INVOICE, "{valid: true, «output»:"),
    (INVOICE, INVOICE, "      «reject»: absent"),
    (INVOICE, INVOICE, "    «final»: pay"),
    (INVOICE, INVOICE, "request: GET /«rates»"),
    (INVOICE, INVOICE, "query: {«invoice»:"),
    (INVOICE, INVOICE, "change: 1_350_540_«000»"),
    (INVOICE, INVOICE, "change: $pay.«amountUsd»"),
    (INVOICE, INVOICE, "{«pay»: valid, reject: exists}"),
    (INVOICE, INVOICE, "\n«invariants»:"),
    (INVOICE, INVOICE, "{invoiceId: «INV-204»,"),
    (INVOICE, "xgr-suite.toml", 'amount = "«1250».50"'),
    (INVOICE, "rates.json", '"USD": 1.«08»'),
    (INVOICE, "rates.json", '"«USD»"'),
    (INVOICE, "rates.json", '"/«rates»"'),
    (INVOICE, "bundles/invoice_payment.json", "«paid»-"),
    (INVOICE, "contracts/examples/Bonus.sol", "BONUS = «1000»"),
    (EXPENSE, EXPENSE, "change: «120» XGR"),
    (EXPENSE, EXPENSE, "by: manager, payload: {«approved»"),
    (EXPENSE, EXPENSE, "      «await_decision»: {rpc"),
    (EXPENSE, EXPENSE, "«refused»: true"),
    (DESK, DESK, "contains: «waiting» for approval"),
    (DESK, DESK, "forbiddenTools: «find_expense»"),
    (DESK, DESK, "tools: [{name: «find_expense»"),
    (DESK, DESK, "args: {number: E-«17»}"),
    (DESK, DESK, "output: {status: «waiting» for"),
    (DESK, DESK, "      «maxWords»:"),
    (DESK, DESK, "  «never»:"),
    (DESK, DESK, "\n«conversations»:"),
    (DESK, DESK, "«faults»: timeout"),
    (DESK, "desk.py", '"Expense «policy», section'),
    (DESK, "desk.py", 'agent="«finance»"'),
    (SHEET, "scenarios/agents/routing.csv", "train?,«expense_status»,"),
    (SHEET, "scenarios/agents/routing.csv", ",«expectedResponses»,"),
    (SHEET, "scenarios/agents/routing.csv", "expense_status,«intent»"),
    (SHEET, "desk.py", '_says("«expense_policy»"'),
    (TALK, TALK, "reply: is «approved»"),
    (TALK, TALK, "{role: «manager»}"),
    (TALK, TALK, "paid: «120» XGR"),
    (TALK, "desk.py", '"«Nothing» was done'),
]


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


@pytest.fixture
def examples(project, tmp_path_factory):
    """The examples, with parts moved to where a fingerprint must follow them."""
    copy_examples(project)
    # One folder for every test, since compiled contracts are cached by their path.
    shutil.rmtree("contracts")
    (contracts := tmp_path_factory.getbasetemp() / "contracts").mkdir(exist_ok=True)
    Path("contracts").symlink_to(contracts)
    shutil.copy(REPOSITORY / "xgr_suite/agents/example.py", "desk.py")
    project.write("agent.py", "from desk import help_desk\n")
    profile = '[agents.example]\nkind = "python"\nfunction = "agent.py:help_desk"\n'
    project.write("xgr-suite.toml", f'[variables]\namount = "1250.50"\n{profile}')
    project.write(
        "rates.json",
        '{"routes": [{"path": "/rates", "responses": [{"body": {"rates": {"USD": 1.08}}}]}]}',
    )
    project.write(
        "contracts/examples/Bonus.sol", "pragma solidity ^0.8.0; uint constant BONUS = 1000;"
    )
    project.write(
        REGISTRY,
        """pragma solidity ^0.8.0; import "./Bonus.sol";
        contract R { uint l; constructor(address, uint limit) { l = limit + BONUS - 1000; }
        function limitOf(address) external view returns (uint) { return l; } }""",
    )
    edit(INVOICE, "mocks:\n  GET /rates: {body: {rates: {USD: 1.08}}}\n", "")
    edit(INVOICE, "amountEur: 1250.50", "amountEur: $amount")
    return project


@st.composite
def slips(draw, word):
    """A digit that is another, or a letter that is dropped, doubled or swapped."""
    if word.isdigit():
        at = draw(st.integers(0, len(word) - 1))
        return word[:at] + draw(st.sampled_from("123456789".replace(word[at], ""))) + word[at + 1 :]
    at = draw(st.sampled_from([n for n in range(1, len(word) - 1) if word[n : n + 2].isalpha()]))
    slip = draw(st.sampled_from(["", word[at] * 2, "q"]))
    return word[:at] + slip + word[at + 1 :]


@pytest.mark.parametrize(("test", "file", "marked"), DEPENDENCIES, ids=[d[2] for d in DEPENDENCIES])
def test_one_slip_is_never_green(examples, monkeypatch, test, file, marked):
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    options = (test, "--mocks", "rates.json", "--out")
    assert (done := command("run", *options, "good.json")).code == 0, done.output
    assert command("recheck", "good.json").code == 0
    head, word, tail = marked.replace("»", "«").split("«")
    original = Path(file).read_text()

    @settings(max_examples=1 if file.endswith(".sol") else 2)
    @given(slips(word))
    def never_passes(slip):
        Path(file).write_text(original)
        edit(file, head + word + tail, head + slip + tail)
        assert command("recheck", "good.json").code in (1, 2)
        shutil.copy("good.json", "resumed.json")
        assert command("run", *options, "resumed.json", "--resume").code in (1, 2)
        assert command("compare", "good.json", "resumed.json").code == 1

    never_passes()


def test_an_untouched_run_is_resumed_without_running(examples):
    first = run(INVOICE, DESK, "--mocks", "rates.json")
    assert run(INVOICE, DESK, "--mocks", "rates.json", "--resume").cases == first.cases
