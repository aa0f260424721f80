"""The five games of MinAtar (Young and Tian, 2019), on a 10 × 10 grid."""
