"""The one reader behind every `-f`. It takes what kubectl takes, and keeps the line of every field.

`load` is for commands that act on the files; `read` and `admit` are its two halves.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crds import admission
from crds.config.settings import settings
from crds.faults import DUPLICATE, INVALID, Caution, Fault, Node, Review, WrongTypeFault
from crds.reading.events import UnreadableError, events
from crds.reading.sources import Source, named, texts
from crds.reading.tree import YamlTree, trees
from crds.rules import envelope, release_order
from crds.schema_faults import with_spelling
from kube.kinds import AGENT, NEUTRON, OVN_CENTRAL, SECRET, Json, Kind
from neutron_base.errors import UserError
from neutron_base.redact import printable


@dataclass(frozen=True)
class Document:
    file: str
    line: int
    object: Json = field(repr=False)
    tree: YamlTree = field(repr=False, compare=False)

    @property
    def kind(self) -> str:
        return Node(self.object)["kind"].text

    @property
    def name(self) -> str:
        return Node(self.object)["metadata"]["name"].text

    @property
    def ours(self) -> bool:
        """Whether it is one of our four kinds, or a misspelling of one."""
        return envelope.is_ours(Node(self.object))

    def line_of(self, path: str) -> int:
        return self.tree.find(path)[0]


class Finding(NamedTuple):
    document: Document
    line: int
    path: str
    message: str
    """Starts with the path."""

    @property
    def file(self) -> str:
        return self.document.file

    def __str__(self) -> str:
        subject = "/".join(filter(None, (self.document.kind, self.document.name)))
        return printable(f"{self.file}:{self.line}: {subject}: {self.message}")


class DocumentVerdict(NamedTuple):
    faults: list[Finding]
    warnings: list[Finding]


def read(paths: Iterable[Source], *, recursive: bool = False) -> list[Document]:
    """Every object of every kind in these files, folders and `-`, with Lists opened. Raises UserError."""
    return [document for name, text in texts(paths, recursive) for document in parse(text, name)]


def parse(text: str, file: str) -> list[Document]:
    """As `read`, for text at hand."""
    try:
        return [document for tree in trees(events(text)) for document in _objects(tree, file, {})]
    except UnreadableError as error:
        raise UserError(f"{file}:{error.line}: {error}") from None


def _objects(tree: YamlTree, file: str, implied: Json) -> Iterator[Document]:
    if tree.content is None:
        return
    if not isinstance(tree.content, dict):
        advice = "; put `---` between objects, or wrap them in `kind: List`" if isinstance(tree.content, list) else ""
        raise UnreadableError(tree.line, f"not a Kubernetes object, which is a map with apiVersion and kind{advice}")
    written: Json = {key: tree.content[key].tree.content for key in ("apiVersion", "kind") if key in tree.content}
    head = implied | written
    if missing := [key for key in ("apiVersion", "kind") if not Node(head)[key].text]:
        raise UnreadableError(tree.line, f"not a Kubernetes object: {' and '.join(missing)} must be set")
    if head["apiVersion"].startswith("kustomize.config.k8s.io/"):
        raise UnreadableError(tree.line, "this is input for Kustomize; build its folder with -k")
    items = tree.content.get("items")
    if items and head["kind"].endswith("List"):
        if items.first_line or not isinstance(items.tree.content, list | None):
            raise UnreadableError(items.line, "items must be one list of objects")
        # The API server leaves the type out of the items of a SecretList.
        item_type = {"apiVersion": head["apiVersion"], "kind": head["kind"].removesuffix("List")}
        for item in items.tree.content or ():
            yield from _objects(item, file, item_type if item_type["kind"] else {})
    elif head["kind"] != "List":
        value = head | tree.value()
        yield Document(file, tree.line, value | {"metadata": {}} if value.get("metadata") is None else value, tree)


def admit(documents: Iterable[Document], *, inputs: bool = False, may_be_stored: bool = False) -> DocumentVerdict:
    """What the API server and the webhooks would say to creating our resources, bar what needs a cluster.

    Other kinds are passed over. With `inputs`, they must have a name and no repeated key, and a Secret or a ConfigMap
    must hold strings. With `may_be_stored`, a value that earlier releases admitted only draws a warning.
    """
    verdict, documents = DocumentVerdict([], []), list(documents)
    for document in documents:
        if not (document.ours or inputs):
            continue
        review = _review(document)
        if may_be_stored:
            lasting = review.lasting_faults
            new = [Caution(fault.path, str(fault)) for fault in review.faults if fault not in lasting]
            review = Review(lasting, [*new, *review.cautions])
        faults = [
            *_repeats(document),
            *_altered_numbers(document),
            *(_located(document, fault) for fault in review.faults),
        ]
        verdict.faults.extend(sorted(faults, key=lambda finding: finding.line))
        verdict.warnings.extend(Finding(document, document.line_of(path), path, text) for path, text in review.cautions)
    verdict.warnings.extend(_agents_ahead(documents))
    return verdict


def _agents_ahead(documents: Sequence[Document]) -> Iterator[Finding]:
    objects = {
        (each.kind, Node(each.object)["metadata"]["namespace"].text, each.name): each.object for each in documents
    }
    index, path = release_order.OvnIndex(), "spec.openStackRelease"
    for kind in (NEUTRON, OVN_CENTRAL):
        for key in (key for key in objects if key[0] == kind.name):
            index.put(kind, *key[1:], objects[key])

    def search(kind: Kind, namespace: str, names: list[str]) -> list[Json]:
        return [objects[(kind.name, *key)] for key in index.find(kind, namespace, names)]

    for agent in (each for each in documents if each.kind == AGENT.name):
        peers = release_order.on_same_ovn(agent.object, search, lambda kind, *key: objects.get((kind.name, *key)))
        if text := release_order.warning(agent.object, peers):
            yield Finding(agent, agent.line_of(path), path, text)


def load(paths: Sequence[Source], *, recursive: bool = False) -> tuple[list[Document], list[Finding]]:
    """The documents, all fit to act on, and the warnings. Raises UserError with every fault."""
    documents = read(paths, recursive=recursive)
    if not documents:
        raise UserError(f"no objects in {named(paths)}")
    faults, warnings = admit(documents, inputs=True, may_be_stored=True)
    if faults:
        raise UserError("\n  ".join(["the files were refused:", *map(str, faults)]))
    return documents, warnings


def _review(document: Document) -> Review:
    root = Node(document.object)
    if not document.ours:
        return Review(list(envelope.input_faults(root)))
    if faults := list(envelope.type_faults(root)):
        return Review(faults)
    review = admission.review(document.object)
    return Review([*envelope.faults(root), *review.faults], review.cautions)


def _repeats(document: Document) -> Iterator[Finding]:
    for path, entry in document.tree.repeats():
        if document.kind == SECRET.name:  # what looks like a key may be a piece of an unquoted password
            path = path.partition(".")[0]
        detail = f"duplicate key, first written on line {entry.first_line}; keep one, or merge the two"
        if path in ("apiVersion", "kind"):
            detail += "; if a new object starts here, put a `---` line before it"
        yield Finding(document, entry.line, path, str(Fault(path, DUPLICATE, detail)))


def _altered_numbers(document: Document) -> Iterator[Finding]:
    """YAML reads `0644` as 420 and `1.0` as 1, and only the file still shows what was meant."""
    for setting in settings(Node(document.object)["spec"]) if document.ours else ():
        for node in setting.node.items() or [setting.node]:
            line, tree = document.tree.find(node.path)
            if node.number is not None and tree and tree.unquoted not in (None, str(node.number)):
                detail = "YAML reads this as a number and changes its spelling; put it in quotes"
                yield Finding(document, line, node.path, str(node.fault(INVALID, detail)))


def _located(document: Document, fault: Fault) -> Finding:
    line, tree = document.tree.find(fault.path)
    if tree and tree.unquoted and isinstance(fault, WrongTypeFault):
        fault = with_spelling(fault, tree.unquoted)
    return Finding(document, line, fault.path, str(fault))
