"""The ledger, the tables and their format."""
