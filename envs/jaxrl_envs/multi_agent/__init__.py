"""Tasks in which several agents act at once."""
