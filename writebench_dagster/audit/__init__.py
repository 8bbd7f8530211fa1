"""Judge bias and agreement. No I/O."""
