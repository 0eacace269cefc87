"""Keeps the Pareto front of a live, changing system up to date."""
