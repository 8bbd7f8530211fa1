"""What is stored about a suite, read against today's config. The pipeline and the board both start here."""
