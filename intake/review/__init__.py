"""The review page, over an output folder or the running service."""
