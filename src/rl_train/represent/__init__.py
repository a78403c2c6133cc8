"""Losses that shape the encoder, beside the learner's own."""
