"""The result bundle, and every view of it."""
