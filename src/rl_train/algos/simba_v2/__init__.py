"""SimbaV2, sized for a CPU."""
