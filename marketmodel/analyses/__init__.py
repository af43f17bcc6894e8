"""One module a question, each built on `stats`."""
