"""Fit everything again with statsmodels, and compare what will be published."""
