// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.20;

/// The latest agreed price, which only the account that deployed it may publish.
contract PriceFeed {
    address private immutable publisher = msg.sender;
    uint256 public cents;

    event Published(uint256 cents);

    error NotThePublisher(address caller);

    function publish(uint256 newCents) external {
        if (msg.sender != publisher) revert NotThePublisher(msg.sender);
        cents = newCents;
        emit Published(newCents);
    }
}
