"""Learning a model from labelled drawings."""
