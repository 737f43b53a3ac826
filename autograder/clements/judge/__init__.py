"""Decide what a notebook's code earns. Only plain data comes back from the code that is judged."""
