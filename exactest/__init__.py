"""Exact estimation."""
