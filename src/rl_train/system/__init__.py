"""The process and its machine: signals, output, cores and memory."""
