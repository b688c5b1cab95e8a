"""From files to page images, and what the paper itself shows."""
