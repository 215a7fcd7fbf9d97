"""The study's files: where they lie, how they are written, and the hashes that name them."""
