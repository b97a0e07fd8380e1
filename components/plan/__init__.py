"""What both pipelines are made of. No I/O and no Pulumi."""
