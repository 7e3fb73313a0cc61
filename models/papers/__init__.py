"""What serves only the two papers' own methods and experiments."""
