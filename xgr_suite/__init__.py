"""A local network and test runner for XDaLa processes."""

__version__ = "0.1.0"
