"""The record, the revisions of a spec, and upkeep from the one in force."""
