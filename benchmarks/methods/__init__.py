"""Compares the two published methods with and without each of their parts."""
