"""One reader for every table: bytes → grid → layout → dates and numbers → series."""
