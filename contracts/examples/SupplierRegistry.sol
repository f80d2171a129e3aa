// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// How much one invoice of each supplier may come to, in whole euros.
contract SupplierRegistry {
    address private immutable keeper = msg.sender;
    mapping(address => uint256) public limitOf;

    constructor(address supplier, uint256 limit) {
        limitOf[supplier] = limit;
    }

    function setLimit(address supplier, uint256 limit) external {
        require(msg.sender == keeper, "only the keeper sets limits");
        limitOf[supplier] = limit;
    }
}
