"""The client for code that is not asynchronous. The options of each call are those of `Client`."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager
from functools import cache
from typing import Any, Self, TypeVar

from kube.client import Client, Objects, Response
from kube.credentials import Credentials
from kube.impatient import ImpatientClient
from kube.kinds import Json, Kind

T = TypeVar("T")


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """The one event loop, on a daemon thread, that all blocking clients share."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="kube", daemon=True).start()
    return loop


def run(call: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(call, background_loop()).result()


@contextmanager
def entered(context: AbstractAsyncContextManager[T]) -> Iterator[T]:
    """Keeps an asynchronous context open on the shared loop."""
    stack = AsyncExitStack()
    try:
        yield run(stack.enter_async_context(context))
    finally:
        run(stack.aclose())


class BlockingClient:
    def __init__(self, credentials: Credentials, *, patience: float | None = None, **options: Any) -> None:
        """With `patience`, it is an `ImpatientClient`."""
        self.credentials = credentials
        options = {"agent": "neutronctl", **options}
        self.asynchronous = ImpatientClient(credentials, patience) if patience else Client(credentials, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        run(self.asynchronous.close())

    def send(self, method: str, path: str, **options: Any) -> Response:
        return run(self.asynchronous.send(method, path, **options))

    def request(self, method: str, path: str, **options: Any) -> Json:
        return run(self.asynchronous.request(method, path, **options))

    def serves(self, kind: Kind) -> bool:
        return run(self.asynchronous.serves(kind))

    def get(self, kind: Kind, namespace: str | None, name: str) -> Json | None:
        return run(self.asynchronous.get(kind, namespace, name))

    def list(self, kind: Kind, namespace: str | None = None, **options: Any) -> Objects:
        return run(self.asynchronous.list(kind, namespace, **options))

    def create(self, obj: Json, **options: Any) -> Json:
        return run(self.asynchronous.create(obj, **options))

    def replace(self, obj: Json, **options: Any) -> Json:
        return run(self.asynchronous.replace(obj, **options))

    def apply(self, obj: Json, manager: str = "", **options: Any) -> Json:
        return run(self.asynchronous.apply(obj, manager, **options))

    def patch(self, kind: Kind, namespace: str | None, name: str, patch: object, **options: Any) -> Json:
        return run(self.asynchronous.patch(kind, namespace, name, patch, **options))

    def delete(self, kind: Kind, namespace: str | None, name: str, **options: Any) -> bool:
        return run(self.asynchronous.delete(kind, namespace, name, **options))
