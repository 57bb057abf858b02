"""The `hf-rnn` command: parse, call the library, print."""
