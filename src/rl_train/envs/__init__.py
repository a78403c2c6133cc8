"""Making, probing and stepping environments."""
