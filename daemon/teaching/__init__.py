"""Taught examples: the requests, and the store that keeps them."""
