"""Model-made drawings, for what no public set has enough of. Each maker takes a seeded generator."""
