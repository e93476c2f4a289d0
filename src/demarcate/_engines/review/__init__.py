"""Questions about two decisions, for the real rows and for the whole domain."""
