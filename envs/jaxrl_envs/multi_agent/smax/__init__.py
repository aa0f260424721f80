"""SMAX (Rutherford et al., 2024): battles between two teams of StarCraft-like units."""
