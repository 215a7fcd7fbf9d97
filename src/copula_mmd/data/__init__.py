"""From a table as users hold it to a batch of ranks, with its ties, weights and order."""
