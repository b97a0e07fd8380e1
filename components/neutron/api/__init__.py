"""The API's Deployment, and the steps that scale it, expose it and check it."""
