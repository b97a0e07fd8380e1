"""The NeutronMetadataAgent pipeline, with a file per step."""
