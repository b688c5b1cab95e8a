"""Training data that is generated or listed here. It is not part of the installed package."""
