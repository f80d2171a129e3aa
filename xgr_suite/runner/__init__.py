"""Cases in, results out."""
