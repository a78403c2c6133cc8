"""Networks, and the fast paths that every learner gets from them."""
