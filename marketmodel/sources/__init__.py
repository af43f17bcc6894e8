"""Yahoo, its cache, users' files and the sample, as panels of prices."""
