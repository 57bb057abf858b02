"""What can be predicted from and explained: one protocol, and its kinds."""
