// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// Stands where XGR has its engine precompile. It logs a step and makes the step's inner call.
/// The devnet moves the fees, which a contract has no power to do.
contract EngineStandIn {
    struct Grant {
        address from;
        address engine;
        address xrc729;
        string ostcId;
        bytes32 ostcHash;
        uint256 processId;
        uint256 maxTotalGas;
        uint256 expiry;
        uint256 sessionId;
        uint256 chainId;
    }

    struct Call {
        address to;
        bytes data;
        uint256 valueWei;
        uint64 gasLimit;
        uint64 validationGas;
        uint256 maxFeePerGas;
        uint64 deadline;
        uint64 grantFeeSeconds;
        uint256 grantFeePerYearWei;
    }

    struct Meta {
        uint64 iteration;
        string stepId;
        address ruleContract;
        bytes32 ruleHash;
        bytes payload;
        bytes apiSaves;
        bytes contractSaves;
        bytes extras;
    }

    address private engineAccount; // slot 0, which the devnet writes
    mapping(address => uint256) private lastSession;

    event EngineMeta(
        uint256 sessionId,
        uint64 iteration,
        address orchestration,
        string ostcId,
        bytes32 ostcHash,
        string stepId,
        address ruleContract,
        bytes32 ruleHash,
        address execContract,
        bool execResult,
        bytes payload,
        bytes apiSaves,
        bytes contractSaves
    );
    event EngineExtrasV2(uint256 gasUsed, bytes extras);

    modifier onlyEngine() {
        require(msg.sender == engineAccount, "only the engine may execute");
        _;
    }

    function ENGINE_EXECUTE(Grant calldata grant, Call calldata call, Meta calldata meta) external onlyEngine {
        if (grant.sessionId > lastSession[grant.from]) lastSession[grant.from] = grant.sessionId;
        if (call.grantFeeSeconds != 0) logGrantFee(grant.from, call.grantFeeSeconds, call.grantFeePerYearWei);
        bool succeeded;
        uint256 gasUsed;
        if (call.gasLimit != 0) {
            (succeeded, gasUsed,) = callAs(grant.from, call.to, call.valueWei, call.gasLimit, call.data);
        }
        emit EngineMeta(
            grant.sessionId,
            meta.iteration,
            grant.xrc729,
            grant.ostcId,
            grant.ostcHash,
            meta.stepId,
            meta.ruleContract,
            meta.ruleHash,
            call.to,
            succeeded,
            meta.payload,
            meta.apiSaves,
            meta.contractSaves
        );
        emit EngineExtrasV2(gasUsed, meta.extras);
    }

    function BILL_GRANTS_ONLY(address payer, uint64 grantFeeSeconds, uint256 grantFeePerYearWei)
        external
        onlyEngine
        returns (uint256 chargedWei)
    {
        return logGrantFee(payer, grantFeeSeconds, grantFeePerYearWei);
    }

    function ENGINE_GET_NEXT_PID(address user) external view returns (uint256) {
        return lastSession[user] + 1;
    }

    function ENGINE_IS_PID_USED(address user, uint256 pid) external view returns (bool) {
        return pid != 0 && pid <= lastSession[user];
    }

    /// Needs OwnerStandIn's code at `owner`. The devnet also calls this to rehearse a step.
    function callAs(address owner, address to, uint256 value, uint256 gasLimit, bytes calldata data)
        public
        onlyEngine
        returns (bool succeeded, uint256 gasUsed, bytes memory answer)
    {
        (, bytes memory report) = owner.call(abi.encode(to, value, gasLimit, data));
        return abi.decode(report, (bool, uint256, bytes));
    }

    function logGrantFee(address payer, uint64 duration, uint256 perYear) private returns (uint256 fee) {
        fee = (perYear * duration + 365 days - 1) / 365 days;
        bytes memory entry = abi.encode(payer, msg.sender, duration, perYear, fee);
        assembly ("memory-safe") {
            log0(add(entry, 32), mload(entry))
        }
    }
}

/// Lent to a session's owner for one transaction, so that the inner call comes from the owner
/// inside the step's own transaction, as on XGR. To everyone else it acts like a plain account.
contract OwnerStandIn {
    address private constant ENGINE = address(0xe1);

    fallback(bytes calldata input) external payable returns (bytes memory) {
        if (msg.sender != ENGINE) return acceptTokens();
        (address to, uint256 value, uint256 gasLimit, bytes memory data) =
            abi.decode(input, (address, uint256, uint256, bytes));
        uint256 before = gasleft();
        (bool succeeded, bytes memory answer) = to.call{value: value, gas: gasLimit}(data);
        uint256 used = before - gasleft();
        return abi.encode(succeeded, used < gasLimit ? used : gasLimit, answer);
    }

    receive() external payable {}

    /// ERC-721 and ERC-1155 ask a recipient that has code to echo these selectors.
    function acceptTokens() private pure returns (bytes memory) {
        bool isHook = msg.sig == 0x150b7a02 || msg.sig == 0xf23a6e61 || msg.sig == 0xbc197c81;
        return isHook ? abi.encode(msg.sig) : bytes("");
    }
}
