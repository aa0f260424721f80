"""Tasks that need memory, and hidden tasks to learn within an episode."""
