// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

import {Executors} from "./Executors.sol";

/// Holds orchestrations (OSTCs) as text, each under an id.
contract XRC729 is Executors {
    struct Entry {
        string json;
        bytes32 hash;
        uint256 version;
        uint64 updatedAt;
        uint192 position; // in `ids`, counted from 1, so that 0 is "not stored"
    }

    string public constant schemaVersion = "xrc729-ostc@1";

    string[] private ids;
    mapping(string => Entry) private entries;

    event XRC729Deployed(
        address indexed self, address indexed owner, bytes32 indexed nameHash, string nameXRC, string schemaVersion
    );
    event OwnershipTransferred(address indexed previousOwner, address indexed newOwner);
    event OSTCSet(string indexed id);
    event OSTCUpdated(
        address indexed self,
        address indexed owner,
        bytes32 indexed idHash,
        bytes32 ostcHash,
        string id,
        uint256 version,
        uint64 updatedAt
    );
    event OSTCDeleted(string indexed id);
    event OSTCDeletedIndexed(
        address indexed self,
        address indexed owner,
        bytes32 indexed idHash,
        bytes32 previousHash,
        string id,
        uint256 previousVersion
    );

    constructor(string[] memory initialIds, string[] memory jsons, address[] memory executors) {
        require(initialIds.length == jsons.length, "XRC729: ids and jsons differ in length");
        emit OwnershipTransferred(address(0), owner);
        emit XRC729Deployed(address(this), owner, keccak256(bytes(nameXRC())), nameXRC(), schemaVersion);
        for (uint256 i; i < jsons.length; i++) store(initialIds[i], jsons[i]);
        for (uint256 i; i < executors.length; i++) enlist(executors[i]);
    }

    function setOSTC(string calldata id, string calldata json) external onlyOwner {
        store(id, json);
    }

    function deleteOSTC(string calldata id) external onlyOwner {
        Entry storage entry = stored(id);
        emit OSTCDeleted(id);
        emit OSTCDeletedIndexed(address(this), owner, keccak256(bytes(id)), entry.hash, id, entry.version);
        string memory last = ids[ids.length - 1];
        ids[entry.position - 1] = last;
        entries[last].position = entry.position;
        ids.pop();
        delete entries[id];
    }

    function transferOwnership(address successor) external onlyOwner {
        handOver(successor);
        delist(successor);
        emit OwnershipTransferred(msg.sender, successor);
    }

    function getOSTC(string calldata id) external view returns (string memory) {
        return stored(id).json;
    }

    function getOSTCMeta(string calldata id) external view returns (bytes32 hash, uint256 version, uint64 updatedAt) {
        Entry storage entry = stored(id);
        return (entry.hash, entry.version, entry.updatedAt);
    }

    function hasOSTC(string calldata id) external view returns (bool) {
        return entries[id].position != 0;
    }

    function getAllOSTC() external view returns (string[] memory) {
        return ids;
    }

    function nameXRC() public pure override returns (string memory) {
        return "XGR_XRC729";
    }

    function notOwnerMessage() internal pure override returns (string memory) {
        return "XRC729: not owner";
    }

    function store(string memory id, string memory json) private {
        Entry storage entry = entries[id];
        if (entry.position == 0) {
            ids.push(id);
            entry.position = uint192(ids.length);
        }
        entry.json = json;
        entry.hash = keccak256(bytes(json));
        entry.version += 1;
        entry.updatedAt = uint64(block.timestamp);
        emit OSTCSet(id);
        emit OSTCUpdated(address(this), owner, keccak256(bytes(id)), entry.hash, id, entry.version, entry.updatedAt);
    }

    function stored(string calldata id) private view returns (Entry storage entry) {
        entry = entries[id];
        require(entry.position != 0, "XRC729: not found");
    }
}
