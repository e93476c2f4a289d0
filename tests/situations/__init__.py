"""Whole situations from a seed: a model, a table, a container, rules and rows, checked by brute force.

In this folder's parent, `python -m situations COUNT [FIRST SEED] [STRIDE]` runs many and reports. With a COUNT of 1 it
shows the situation. Neighbouring seeds share a fitted model.
"""
