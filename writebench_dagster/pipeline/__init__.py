"""The plan, and the three stages that call models: drafts, judgments and matchups."""
