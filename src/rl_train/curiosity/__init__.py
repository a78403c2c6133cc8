"""Bonuses for novelty, added to the reward that a learner sees."""
