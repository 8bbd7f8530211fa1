"""An eight-chapter story, planned and written in one conversation, after EQ-Bench Longform v1.1."""
