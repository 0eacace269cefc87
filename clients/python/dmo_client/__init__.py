"""The client of dmo-service."""

from dmo_client.problem import Choice, Equality, Inequality, Integer, Maximize, Minimize, Problem, Real

__all__ = ["Choice", "Equality", "Inequality", "Integer", "Maximize", "Minimize", "Problem", "Real"]
