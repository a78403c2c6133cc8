"""From Hydra overrides to checked settings, without importing torch."""
