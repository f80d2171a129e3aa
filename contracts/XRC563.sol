// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// The P-256 public keys to which the keys of encrypted rules and logs are wrapped.
contract XRC563 {
    mapping(address => bytes) public getReadKey;

    event ReadKeyRegistered(address indexed account, bytes key);
    event ReadKeyCleared(address indexed account);

    function registerReadKey(bytes calldata key) external {
        require(key.length == 33 || key.length == 65, "a read key has 33 or 65 bytes");
        getReadKey[msg.sender] = key;
        emit ReadKeyRegistered(msg.sender, key);
    }

    function clearReadKey() external {
        delete getReadKey[msg.sender];
        emit ReadKeyCleared(msg.sender);
    }
}
