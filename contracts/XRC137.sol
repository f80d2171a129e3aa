// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

import {Executors} from "./Executors.sol";

/// Holds the rule document of one step, in the clear or inside an XGR1 envelope.
contract XRC137 is Executors {
    struct Encryption {
        bytes32 rid;
        string suite;
        bytes encDEK;
    }

    string public constant schemaVersion = "xrc137-rule@1";

    string public ruleJson;
    bytes32 public ruleHash;
    uint256 public ruleVersion;
    Encryption public encrypted;

    event XRC137Deployed(
        address indexed rule,
        address indexed owner,
        bytes32 indexed ruleHash,
        uint256 version,
        string nameXRC,
        string schemaVersion,
        bool encrypted
    );
    event XRC137Updated(
        address indexed rule, address indexed owner, bytes32 indexed ruleHash, uint256 version, bool encrypted
    );
    event RuleUpdated(string newRule);
    event EncryptedSet(bytes32 rid, string suite);
    event EncryptedCleared();

    constructor(string memory json) {
        store(json);
        emit XRC137Deployed(address(this), owner, ruleHash, ruleVersion, nameXRC(), schemaVersion, false);
    }

    function updateRule(string calldata json) external onlyOwner {
        if (!isEnvelope(json)) return write(json, Encryption(0, "", ""));
        require(isEncrypted(), "an envelope needs a stored rid");
        store(json);
        emit RuleUpdated(json);
        emit XRC137Updated(address(this), owner, ruleHash, ruleVersion, true);
    }

    function setRuleAndEncrypted(string calldata json, bytes32 rid, string calldata suite, bytes calldata encDEK)
        external
        onlyOwner
    {
        require(rid == 0 || isEnvelope(json), "an encrypted rule must start with XGR1.");
        write(json, Encryption(rid, suite, encDEK));
    }

    function transferOwnership(address successor) external onlyOwner {
        handOver(successor);
    }

    function getRule() external view returns (string memory) {
        return ruleJson;
    }

    function getRuleHash() external view returns (bytes32) {
        return ruleHash;
    }

    function getRuleVersion() external view returns (uint256) {
        return ruleVersion;
    }

    function isEncrypted() public view returns (bool) {
        return encrypted.rid != 0;
    }

    function nameXRC() public pure override returns (string memory) {
        return "XGR_XRC137";
    }

    function notOwnerMessage() internal pure override returns (string memory) {
        return "not owner";
    }

    function write(string calldata json, Encryption memory encryption) private {
        store(json);
        emit RuleUpdated(json);
        if (encryption.rid != 0) {
            encrypted = encryption;
            emit EncryptedSet(encryption.rid, encryption.suite);
        } else if (isEncrypted()) {
            delete encrypted;
            emit EncryptedCleared();
        }
        emit XRC137Updated(address(this), owner, ruleHash, ruleVersion, isEncrypted());
    }

    function store(string memory json) private {
        ruleJson = json;
        ruleHash = keccak256(bytes(json));
        ruleVersion += 1;
    }

    function isEnvelope(string calldata json) private pure returns (bool) {
        return bytes5(bytes(json)) == "XGR1.";
    }
}
