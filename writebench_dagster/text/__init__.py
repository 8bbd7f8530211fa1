"""Slop, repetition, diversity and style. No I/O."""
