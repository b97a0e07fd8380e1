"""The resource's key: 32 random bytes in a Secret, under which digests of its credentials can be published.

It is no child. The driver writes it with the record, so that it exists before any pod template depends on it.
"""

import base64
import hmac
from functools import cached_property

from components.plan.child import ChildId
from components.plan.children import manifest
from components.plan.ownership import Owner
from components.plan.view import Namespace, OwnerKey, ReadError
from crds.annotations import RECORD_LABEL
from crds.names import Derived
from kube.kinds import SECRET, Json
from kube.objects import is_terminating, merged, secret_data

TOKEN_CACHE = "token-cache"
"""The entry that the API's pods read. They never get the key itself."""

_KEY = "key"


def key_id(owner: OwnerKey) -> ChildId:
    return ChildId(SECRET, Derived.KEY.of(owner.kind, owner.name))


def _sign(key: bytes, text: str) -> bytes:
    return hmac.digest(key, text.encode(), "sha256")


class ResourceKey:
    """It is read, or made from the view's entropy, when a plan first uses it."""

    def __init__(self, owner: Owner, home: Namespace) -> None:
        self._owner, self._home, self.id = owner, home, key_id(owner.key)
        self._writes: list[Json] = []

    def digest(self, text: str) -> str:
        """Raises `ReadError` if the Secret cannot be used."""
        return _sign(self._key, text).hex()

    def writes(self) -> list[Json]:
        return self._writes

    @cached_property
    def _key(self) -> bytes:
        owner, live = self._owner, self._home.get(*self.id)
        if objection := owner.objection(live):
            raise ReadError(objection)
        values = secret_data(live)
        if live is None:
            key = _sign(self._home.view.entropy, f"{owner.cluster} {owner.key} {owner.uid}").hex().encode()
            values = {_KEY: key, TOKEN_CACHE: _sign(key, TOKEN_CACHE).hex().encode()}
        elif not (values.get(_KEY) and values.get(TOKEN_CACHE)):
            raise ReadError(f"{self._home.ref(*self.id)} is damaged; delete it, and the pods restart with a new one")
        if live is None or not (owner.owns(live) or is_terminating(live)):
            data = {name: base64.b64encode(value).decode() for name, value in values.items()}
            # Immutable, so that a writer who has not seen it yet cannot replace it.
            document = manifest(*self.id, {RECORD_LABEL: owner.key.kind}, immutable=True, data=data)
            self._writes = [merged(document, {"metadata": {"namespace": owner.key.namespace, **owner.marks()}})]
        return values[_KEY]
