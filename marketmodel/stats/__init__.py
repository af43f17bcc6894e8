"""Statistics: arrays in, arrays out. Shapes use m series, n observations and k coefficients."""
