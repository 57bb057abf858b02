"""Views of plain data: for terminals, as HTML, and as plots."""
