"""Demonstrations: their file formats, and the transitions that learners sample."""
