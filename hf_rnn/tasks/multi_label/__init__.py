"""Each text has any number of labels."""
