"""Symbols that are taught by example and recognised at once, beside a model's own labels."""

MAX_EXAMPLES = 50_000
MAX_TAUGHT_LABELS = 5_000
