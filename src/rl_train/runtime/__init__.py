"""The loop and what it drives. Knows no method by name."""
