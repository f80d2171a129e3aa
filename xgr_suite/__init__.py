"""A local network and test runner for XDaLa processes."""

__version__ = "0.2.0"
