"""Users' files: reading them into cases, with errors that point at the place."""
