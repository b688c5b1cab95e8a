"""Intake's topics, and the clients that publish to them and read them."""
