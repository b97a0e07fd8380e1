"""The resources: models, defaults, validation and option catalogs."""
