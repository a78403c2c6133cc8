"""Cloning chunks of actions by flow matching (Lipman et al. 2023; Li et al. 2025)."""
