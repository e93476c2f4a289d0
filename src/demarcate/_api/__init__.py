"""The verbs: read the table, choose the view and the engine, and hand back a result."""
