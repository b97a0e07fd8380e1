"""What the measurements share: the rig, its clouds, the references and the report."""
