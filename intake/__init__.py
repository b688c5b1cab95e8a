"""Scanned pages in, labelled documents out."""
