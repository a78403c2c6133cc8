"""What every layer shares: protocols, spaces, state, errors. Imports no torch at start-up."""
