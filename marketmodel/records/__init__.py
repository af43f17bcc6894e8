"""The frozen records that stages hand to each other. In arrays, series are rows."""
