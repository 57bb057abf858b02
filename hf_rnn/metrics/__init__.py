"""Numbers in, numbers out.

A file with an `evaluate.Metric` class is also a module for `evaluate.load(path)`, which copies
it with the siblings that it imports. So these files import nothing else of the package.
"""
