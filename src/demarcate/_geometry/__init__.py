"""Shapes that know nothing of models: hyperplanes, planes, windows and polygons."""
