// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// An owner, who may write, and executors, who may only start sessions.
abstract contract Executors {
    address public owner = msg.sender;
    address[] private executors;
    mapping(address => uint256) private positions; // counted from 1, so that 0 is "not listed"

    event ExecutorAdded(address indexed executor);
    event ExecutorRemoved(address indexed executor);

    modifier onlyOwner() {
        require(msg.sender == owner, notOwnerMessage());
        _;
    }

    /// The zero address is accepted: the engine reads it as "anyone".
    function addExecutor(address executor) external onlyOwner {
        enlist(executor);
    }

    function removeExecutor(address executor) external onlyOwner {
        delist(executor);
    }

    function getExecutorList() external view returns (address[] memory) {
        return executors;
    }

    function isExecutor(address account) external view returns (bool) {
        return positions[account] != 0;
    }

    function getNameXRC() external pure returns (string memory) {
        return nameXRC();
    }

    function nameXRC() public pure virtual returns (string memory);

    function notOwnerMessage() internal pure virtual returns (string memory);

    function handOver(address successor) internal {
        require(successor != address(0), "new owner is the zero address");
        owner = successor;
    }

    function enlist(address executor) internal {
        require(executor != owner, "the owner cannot be an executor");
        if (positions[executor] != 0) return;
        executors.push(executor);
        positions[executor] = executors.length;
        emit ExecutorAdded(executor);
    }

    function delist(address executor) internal {
        uint256 position = positions[executor];
        if (position == 0) return;
        address last = executors[executors.length - 1];
        executors[position - 1] = last;
        positions[last] = position;
        executors.pop();
        delete positions[executor];
        emit ExecutorRemoved(executor);
    }
}
