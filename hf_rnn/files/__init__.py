"""Reading and writing users' tables."""
