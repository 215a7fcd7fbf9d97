"""A user's own functions: found, imported, watched and called apart from the study."""
