"""From a user's files to the rows that a run learns from and is scored on."""
