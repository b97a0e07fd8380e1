"""Which fields a cluster's version of a custom kind has. Any login may read this, unlike the CRD itself."""

from collections.abc import Sequence

from kube.client import Client
from kube.errors import ApiError
from kube.kinds import Kind
from kube.objects import dig


async def has_field(client: Client, kind: Kind, path: Sequence[str]) -> bool:
    """`path` leaves out the steps into lists. False also where the schema is not served right now."""
    try:
        document = await client.request("GET", f"/openapi/v3/apis/{kind.api_version}")
    except ApiError:
        return False
    schemas = dig(document, "components", "schemas") or {}
    schema = next((each for name, each in schemas.items() if name.endswith(f".{kind.name}")), None)
    for step in path:
        schema = dig(dig(schema, "items") or schema, "properties", step)
    return schema is not None
