"""`hf-rnn label`: a local page on which a person teaches a model."""
