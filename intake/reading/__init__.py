"""The read stage: from a file to one reading for each page."""
