"""Demonstrations: their two file formats, and the rows that learners draw from."""
