"""The reference solutions, one module per assignment. Never install this for students."""
