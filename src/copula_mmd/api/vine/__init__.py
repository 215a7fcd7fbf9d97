"""`cm.fit(data, "vine")`: its options, its result, its summary and its JSON."""
