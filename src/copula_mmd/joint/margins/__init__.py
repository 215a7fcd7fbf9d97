"""The law of one column: fitted to its values, or a user's own from SciPy."""
