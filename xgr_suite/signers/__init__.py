"""Keys: stored encrypted under aliases, or derived for development on a local chain."""
