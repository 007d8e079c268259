"""The derivations of estimates and queries, written from the records that they keep."""
