"""The study's files: where they lie, how they are written, and whether they are current."""
