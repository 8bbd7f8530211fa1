"""What a user can do, a module for each. Nothing here prompts or prints, and only `spending` pays."""
