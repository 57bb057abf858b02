"""Training the sense autoencoder."""
