"""The XDaLa protocol, with no I/O. The clock, the chain and HTTP are given to it."""
