"""What the rules ask as a run starts and ends: products, staleness and resources."""
