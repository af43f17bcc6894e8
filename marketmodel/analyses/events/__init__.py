"""Did the news move the stock? Abnormal returns around events, and tests of them."""
