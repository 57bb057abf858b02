"""The ways to train. Each changes the model in place, and returns its outputs for texts that it
had not learnt from."""
