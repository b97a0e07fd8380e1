"""The commands `accept`, `history` and `undo`."""
