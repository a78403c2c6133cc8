"""Curricula: which goals the agent explores towards."""
