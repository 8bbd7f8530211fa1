"""The page on which people rate drafts blind, and the local server behind it."""
