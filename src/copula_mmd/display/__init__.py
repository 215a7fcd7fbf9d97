"""How results look: tables, named matrices, the figures' style and the diagnostic plots."""
