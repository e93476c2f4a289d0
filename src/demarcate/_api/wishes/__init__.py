"""Read what the user asks of `nearest`: which changes are allowed, what they cost, and what they must reach."""
