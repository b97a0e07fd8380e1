"""One pass over a live resource: what it reads, writes and remembers for the next."""
