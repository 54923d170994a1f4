"""The ledger, and what its decisions make of a run."""
