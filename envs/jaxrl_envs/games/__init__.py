"""Board, card and arcade games."""
