"""The parts that the specs and statuses are made of."""
