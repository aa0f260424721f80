"""Readers for the field's file formats. They need only NumPy."""
