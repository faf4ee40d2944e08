"""What every room shares: errors, names, votes, counts, random streams, and Numba's wrapper."""
