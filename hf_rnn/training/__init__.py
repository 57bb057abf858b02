"""Recipes, and the training runs that follow them."""
