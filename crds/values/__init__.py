"""Values with a grammar of their own."""
