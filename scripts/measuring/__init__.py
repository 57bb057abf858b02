"""The parts of the scripts that measure, which run from the root of the repository."""
