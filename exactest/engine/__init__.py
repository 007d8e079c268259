"""Expectations: one file for each route, and one that chooses."""
