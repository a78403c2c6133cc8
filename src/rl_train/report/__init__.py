"""Comparing runs from their folders alone. Imports neither torch nor anything that a run names."""
