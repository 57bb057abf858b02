"""Help with labelling: which labels to check, and which texts to label next."""
