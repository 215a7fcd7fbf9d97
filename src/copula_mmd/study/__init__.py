"""The simulation study: scenarios are planned, simulated, fitted and summarised here."""
