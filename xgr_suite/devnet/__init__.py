"""The server side: anvil, the engine beside it, its clock and its API mocks."""
