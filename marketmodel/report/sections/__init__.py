"""How each analysis appears in the outputs. A section's module has its analysis's name."""
