"""Bokeh pages over the same engines and drawing decisions as `plot`."""
