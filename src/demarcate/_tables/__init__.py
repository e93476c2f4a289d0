"""The user's rows as a matrix of numbers, and back again."""
