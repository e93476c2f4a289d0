"""A review of a model as one file to hand over."""
