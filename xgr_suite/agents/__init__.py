"""Conversations: transports, the sandbox, the judge and the governor."""
