"""Rewards that a learner sees and the task does not pay: curiosity, and a discriminator's."""
