"""Chess: the rules, their notation, and the environment."""
