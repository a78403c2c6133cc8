"""What runs keep on disk, and how it is read back. Imports no torch at start-up."""
