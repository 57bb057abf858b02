"""`python -m hf_rnn` is the `hf-rnn` command."""

from .cli.app import main

if __name__ == "__main__":
    main()
