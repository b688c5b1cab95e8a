"""The driver for one machine: the three stages in one process, with no broker and no Redis."""
