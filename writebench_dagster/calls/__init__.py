"""The ledgered call: retries, budgets and the limiter, for real or as a dry run."""
