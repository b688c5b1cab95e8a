"""Finds labelled fields among a page's words, with an optional bundle."""
