"""What each column of a table can be."""
