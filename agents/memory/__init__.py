"""What an analyst carries from one session to the next: its memory, and its inbox."""
