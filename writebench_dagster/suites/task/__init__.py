"""A user's own task: their prompts, their rubric and their checks."""
