"""Results to files: HTML, CSV, JSON and Excel. No statistic is computed here."""
