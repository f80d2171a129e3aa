"""The client side of any network: compile, deploy, start, wake and observe."""
