"""Searching a process for faults, and mutating it to test its tests."""
