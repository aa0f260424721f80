"""The protocol, and the machinery that every environment shares."""
