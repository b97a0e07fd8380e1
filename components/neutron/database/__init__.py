"""The Database step: provisioning, migrations and their approvals, upgrades, backups and restores."""
