"""Help with writing tests: validating, creating and converting them, and schemas for editors."""
