"""From ink to features: the orientation field, the star graph and the encoder's code."""
