"""The store, and the feeds and jobs that read it."""
