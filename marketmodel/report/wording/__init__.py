"""The English for each code that crosses the stages."""
