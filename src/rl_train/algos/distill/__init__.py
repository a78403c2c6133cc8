"""Policy distillation on the student's own states (DAgger; Ross et al. 2011)."""
