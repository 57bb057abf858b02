"""What depends on the kind of label: reading, splitting, loss, calibration and scores."""
