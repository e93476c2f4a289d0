"""Regions in words and in formulas."""
