"""Fits and scores the field tagger."""
