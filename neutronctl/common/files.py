"""The documents of `-f`, sorted into resources and their inputs, each in its namespace."""

from collections.abc import Iterable, Iterator

from components.plan.ownership import related_to
from crds.documents import Document
from kube.kinds import CHILD_KINDS, Json, kind_of
from kube.objects import merged
from neutron_base.errors import UserError
from stacks.preview.reads import READ_KINDS


def resources_among(documents: Iterable[Document]) -> list[Document]:
    return [document for document in documents if kind_of(document.object) in CHILD_KINDS]


def inputs_among(documents: Iterable[Document]) -> list[Document]:
    """The output of `kubectl get secrets` holds children too. Those are not inputs."""
    return [each for each in documents if kind_of(each.object) in READ_KINDS and not related_to(each.object)]


def placed_in(documents: Iterable[Document], asked: str | None, default: str) -> Iterator[tuple[Document, Json]]:
    """Each with its object. As in kubectl, a namespace that was asked for must agree with the file's."""
    seen: dict[tuple[str, str, str], Document] = {}
    for document in documents:
        where, own = f"{document.file}:{document.line}: {document.kind}", document.object["metadata"].get("namespace")
        if not document.name:
            raise UserError(f"{where} needs metadata.name, since its children are named after it")
        namespace = (own or asked or default) if kind_of(document.object).namespaced else ""
        if namespace and asked and namespace != asked:
            raise UserError(f"{where} {document.name} is in the namespace {own}, but -n says {asked}")
        first = seen.setdefault((document.kind, namespace, document.name), document)
        if first is not document:
            raise UserError(f"{where} {document.name} is also in {first.file}:{first.line}; keep one of the two")
        yield document, merged(document.object, {"metadata": {"namespace": namespace} if namespace else {}})
