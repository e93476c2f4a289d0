"""The explorer: a user's own model in the browser."""
