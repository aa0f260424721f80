"""Scores from anywhere, merged, compared, and shown as tables, figures and one HTML page."""
