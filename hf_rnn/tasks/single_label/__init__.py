"""Each text has exactly one label."""
