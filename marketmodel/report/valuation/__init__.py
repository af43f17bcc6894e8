"""A valuation as a memo, and as a sheet of live formulas."""
