"""The choice and the fit of a vine. docs/vines.md has the method and the evidence."""
