"""Long lists, on a real API server."""

import asyncio

from kube.blocking import run
from kube.kinds import CONFIG_MAP


def test_pages_start_small_and_grow_with_the_list_and_nothing_is_lost(sandbox, namespace):
    client, names = sandbox.client.asynchronous, [f"map-{number:03}" for number in range(600)]

    async def pages():
        head = {"apiVersion": "v1", "kind": "ConfigMap"}
        metadata = {"namespace": namespace, "labels": {"paged": "yes"}}
        await asyncio.gather(*(client.create(head | {"metadata": metadata | {"name": name}}) for name in names))
        return [items async for items, _ in client.pages(CONFIG_MAP, namespace, labels="paged=yes")]

    found = run(pages())
    assert [obj["metadata"]["name"] for page in found for obj in page] == names
    assert len(found[0]) == 25 and 50 < max(map(len, found)) <= 600 / 8
