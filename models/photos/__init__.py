"""What is in a photo: its regions, and what an image-text model takes them for."""
