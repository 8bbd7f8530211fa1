"""WriteBench: which language model writes best for a task, how sure that is, and what it cost."""
