"""A classifier behind HTTP. It needs only the core, so an export carries it too."""
