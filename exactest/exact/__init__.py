"""Exact numbers: reading, printing, deciding signs, and the projection routine."""
