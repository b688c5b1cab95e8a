"""Bundles, and what their networks make of a page. Nothing here imports torch."""
