"""From stored results to answers: the board, its checks, the audit and comparisons. Nothing here spends."""
