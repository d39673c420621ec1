"""What gives a photo its scale: marker sheets, and cameras calibrated for distance."""
