"""Many runs from one command: which jobs there are, where they run, and how they are going."""
