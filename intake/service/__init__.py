"""The driver for a cluster: each stage as a Faust agent, with state in Redis."""
