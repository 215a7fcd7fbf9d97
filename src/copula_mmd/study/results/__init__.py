"""Gathers the fits, and summarises them with their Monte Carlo errors."""
