"""The playground and its lessons."""
