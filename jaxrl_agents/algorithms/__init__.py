"""Learning algorithms, and the parts that they share."""
