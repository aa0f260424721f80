"""Board and arcade games."""
