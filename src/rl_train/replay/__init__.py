"""Which rows are replayed, and with which goals."""
