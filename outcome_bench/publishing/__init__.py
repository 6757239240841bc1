"""Results as others get them: the ledger, and what checks, compares and exports them."""
