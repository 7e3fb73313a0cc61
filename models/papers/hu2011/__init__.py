"""What only `--method paper` uses: Hu, Wang and Collomosse's bag of regions (2011)."""

NODES = 24
"""Of a photo's region tree."""
WORDS = 96
"""Of a region's map."""
CODEBOOK_SIZE = 500
CODEBOOK_PHOTOS = 60
"""That it is learned from."""
