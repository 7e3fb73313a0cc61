"""From a photo to its bag of regions, after Hu, Wang and Collomosse (2011)."""
