"""`objects=`: making the most of the rare steps in which a goal task's object moves."""
