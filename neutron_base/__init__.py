"""What every other package needs: the error for users, redaction, caching and the pinned versions."""
