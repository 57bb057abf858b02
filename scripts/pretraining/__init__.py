"""The texts, targets and training behind the bundled vectors and the starters."""
