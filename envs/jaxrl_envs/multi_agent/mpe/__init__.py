"""The multi-agent particle environments (Lowe et al., 2017), as MPE2 has them."""
