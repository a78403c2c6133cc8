"""A goal task's own rules and scales, and setting its goal."""
