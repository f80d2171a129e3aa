"""Checks: pure functions of evidence and expectation."""
