"""Regions cut out by inequalities, and exact integrals and series over them."""
