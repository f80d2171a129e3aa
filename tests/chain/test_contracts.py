"""Our XRC contracts on a real anvil, through web3, which shares no code with the product."""

import runpy
from contextlib import closing

import pytest
from web3 import Web3
from web3.exceptions import ContractLogicError

from support.project import REPOSITORY
from xgr_suite.devnet.anvil import Anvil, find_anvil
from xgr_suite.formats.artifacts import shipped_artifact

OWNER, ANN, BEN, CY = (Web3.to_checksum_address("0x" + digit * 40) for digit in "1234")
ZERO = "0x" + "0" * 40


@pytest.fixture(scope="module")
def web3():
    anvil = Anvil(find_anvil(), 0)
    anvil.close = anvil.stop
    with closing(anvil):
        anvil.rpc.batch([("evm_setAutomine", True), ("anvil_autoImpersonateAccount", True)])
        anvil.rpc.call("anvil_setBalance", OWNER, hex(10**24))
        web3 = Web3(Web3.HTTPProvider(f"http://{anvil.authority}"))
        web3.eth.default_account = OWNER
        yield web3


def send(function):
    return function.w3.eth.wait_for_transaction_receipt(function.transact(), poll_latency=0.005)


def deploy(web3, name, *arguments):
    artifact = shipped_artifact(name)
    receipt = send(
        web3.eth.contract(abi=artifact.abi, bytecode=artifact.bytecode).constructor(*arguments)
    )
    return web3.eth.contract(receipt.contractAddress, abi=artifact.abi).functions, receipt


def logged(receipt, *events):
    return [log.topics[0] for log in receipt.logs] == [Web3.keccak(text=event) for event in events]


def test_the_shipped_code_is_what_the_sources_compile_to():
    compiled = runpy.run_path(str(REPOSITORY / "tools/compile_contracts.py"))["compiled"]()
    shipped = {
        path.name: path.read_text() for path in (REPOSITORY / "contracts/compiled").iterdir()
    }
    assert shipped == compiled, "run: make contracts"


def test_a_rule_contract(web3):
    updated = "XRC137Updated(address,address,bytes32,uint256,bool)"
    rule, receipt = deploy(web3, "XRC137", "{}")
    assert logged(receipt, "XRC137Deployed(address,address,bytes32,uint256,string,string,bool)")
    assert (rule.getNameXRC().call(), rule.schemaVersion().call()) == (
        "XGR_XRC137",
        "xrc137-rule@1",
    )
    assert (rule.getRule().call(), rule.getRuleHash().call()) == ("{}", Web3.keccak(text="{}"))
    for refused in (rule.updateRule("XGR1.x"), rule.setRuleAndEncrypted("{}", b"1" * 32, "", b"")):
        with pytest.raises(ContractLogicError):
            refused.call()
    receipt = send(rule.setRuleAndEncrypted("XGR1.x", b"1" * 32, "suite", b"key"))
    assert logged(receipt, "RuleUpdated(string)", "EncryptedSet(bytes32,string)", updated)
    assert rule.encrypted().call() == [b"1" * 32, "suite", b"key"]
    assert logged(send(rule.updateRule("[]")), "RuleUpdated(string)", "EncryptedCleared()", updated)
    assert (rule.isEncrypted().call(), rule.getRuleVersion().call()) == (False, 3)
    with pytest.raises(ContractLogicError, match="not owner"):
        rule.updateRule("{}").call({"from": ANN})


def test_an_orchestration_contract(web3):
    flows, _ = deploy(web3, "XRC729", ["a", "b", "c"], ["1", "2", "3"], [])
    updated = "OSTCUpdated(address,address,bytes32,bytes32,string,uint256,uint64)"
    assert logged(send(flows.setOSTC("a", "9")), "OSTCSet(string)", updated)
    assert flows.getOSTCMeta("a").call()[:2] == [Web3.keccak(text="9"), 2]
    send(flows.deleteOSTC("a"))
    assert (flows.getAllOSTC().call(), flows.hasOSTC("a").call()) == (["c", "b"], False)
    with pytest.raises(ContractLogicError, match="XRC729: not found"):
        flows.getOSTC("a").call()
    send(flows.setOSTC("a", "1"))
    assert flows.getOSTCMeta("a").call()[1] == 1
    with pytest.raises(ContractLogicError, match="XRC729: not owner"):
        flows.deleteOSTC("b").call({"from": ANN})


def test_executors_and_ownership(web3):
    flows, _ = deploy(web3, "XRC729", [], [], [ANN, BEN, CY, ANN])
    send(flows.removeExecutor(ANN))
    assert (flows.getExecutorList().call(), flows.isExecutor(OWNER).call()) == ([CY, BEN], False)
    for refused in (flows.addExecutor(OWNER), flows.transferOwnership(ZERO)):
        with pytest.raises(ContractLogicError):
            refused.call()
    send(flows.transferOwnership(CY))
    assert (flows.owner().call(), flows.getExecutorList().call()) == (CY, [BEN])
