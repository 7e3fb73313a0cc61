"""From features to labels: the category filter, ensemble matching, and their fusion."""
