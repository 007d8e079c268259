"""Random variables, their laws, events and the dependency graph."""
