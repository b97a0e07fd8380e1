"""What pods read: the users' Secrets, the Secrets derived from them, and the config files."""
