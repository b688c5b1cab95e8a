"""Fits and scores labellers. Only fitting needs torch."""
