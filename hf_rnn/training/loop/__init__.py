"""`transformers.Trainer`, and all that it takes to run it on any device."""
