"""Symbols that are taught by example and recognised at once, beside a model's own labels."""
