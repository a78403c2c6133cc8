"""What other people's tasks and wrappers need beyond Gymnasium's interface."""
