"""The Hilbert space of random variables, queries and estimators."""
