"""Derivations and plots, made from the records of a computation."""
