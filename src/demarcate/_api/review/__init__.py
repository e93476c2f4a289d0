"""Review a model: what can change its decisions, and what never does."""
