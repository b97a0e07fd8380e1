"""The API server as Pulumi's provider sees it in the operator's runs and in previews.

At each start the provider loads the schema and the discovery entry of every kind that a cluster serves. With hundreds
of CRDs that is most of a run. The proxy shows it our children's kinds alone, and passes its calls on over the
connections that our own client already has. A standalone stack cannot use it: `pulumi destroy` runs no program.
"""
