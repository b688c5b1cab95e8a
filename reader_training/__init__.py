"""Trains the built-in reader. It is no part of the wheel."""
