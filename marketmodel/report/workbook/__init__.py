"""report.xlsx."""
