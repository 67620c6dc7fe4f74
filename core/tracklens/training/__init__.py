"""Training of the Siamese weights. Tracking never imports this."""
