"""Files as people write them."""

import codecs
import json

import pytest
import yaml

from crds import documents, limits
from neutron_base.errors import UserError
from tests.admission.resources import agent, neutron

AGENT = agent({"/metadata.annotations": {"note": "größer 🚀"}})
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": "p$ä"}}
BOTH = yaml.safe_dump_all([SECRET, AGENT], allow_unicode=True)
LIST = {"apiVersion": "v1", "kind": "List", "items": [SECRET, AGENT], "metadata": {"resourceVersion": ""}}
HEAD = """\
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: NeutronMetadataAgent
metadata: {name: a}
spec:
  openStackRelease: "2026.1"
  image: {repository: neutron, tag: latest}
  chassisRef: {name: chassis}
"""
SECRET_HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"


@pytest.fixture
def file(tmp_path):
    def write(content, name="a.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def refusal(path):
    with pytest.raises(UserError) as error:
        documents.load([path])
    return str(error.value)


FORMS = {
    "plain": BOTH,
    "empty documents": f"---\n# nothing\n---\n{BOTH}...\n---\n",
    "CRLF": BOTH.replace("\n", "\r\n"),
    "BOM": BOTH.encode("utf-8-sig"),
    "PowerShell": BOTH.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": codecs.BOM_UTF16_BE + BOTH.encode("utf-16-be"),
    "UTF-16 without a BOM": BOTH.encode("utf-16-le"),
    "List": yaml.safe_dump(LIST),
    "List in a List": yaml.safe_dump({**LIST, "items": [LIST, {**LIST, "items": []}, {**LIST, "items": None}]}),
    "flow style": yaml.safe_dump(LIST, default_flow_style=True),
    "JSON with tabs and surrogate pairs": json.dumps(LIST, indent="\t"),
    "JSON objects in a row": json.dumps(SECRET) + json.dumps(AGENT, separators=(",", ":")) + "\n",
    "SecretList": yaml.safe_dump_all(
        [{"apiVersion": "v1", "kind": "SecretList", "items": [dict(list(SECRET.items())[2:])]}, AGENT]
    ),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_encoding_and_layout_of_a_file_gives_the_same_objects(file, content):
    found, warnings = documents.load([file(content)])
    assert ([document.object for document in found], warnings) == ([SECRET, AGENT], [])


def test_a_folder_gives_its_manifests_in_order_and_once(file, tmp_path):
    for name in ("b.yml", "a.json", "deeper/c.yaml"):
        file(json.dumps(agent({"/metadata.name": name[:1]})), name)
    for name in ("README.md", "._a.yaml", ".github/ci.yaml"):
        file("not: [yaml", name)
    assert [document.name for document in documents.read([tmp_path, tmp_path / "a.json"])] == ["a", "b"]
    assert [document.name for document in documents.read([tmp_path], recursive=True)] == ["a", "b", "d"]


def test_an_alias_is_a_copy_and_a_merge_is_no_duplicate(file):
    text = HEAD + "  resources:\n    requests: &size {cpu: 1, memory: 1Gi}\n    limits: {<<: *size, cpu: 2}\n"
    text += "  verticalAutoscaling: {updateMode: Auto, minAllowed: *size}\n"
    spec = documents.load([file(text)])[0][0].object["spec"]
    assert spec["resources"]["limits"] == {"cpu": 2, "memory": "1Gi"}
    assert spec["verticalAutoscaling"]["minAllowed"] == spec["resources"]["requests"]
    assert spec["verticalAutoscaling"]["minAllowed"] is not spec["resources"]["requests"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD.replace('"2026.1"', "2026.1"), ":5: NeutronMetadataAgent/a: spec.openStackRelease: Invalid value"),
        (HEAD.replace("latest", "1.10"), 'put it in quotes, as in "1.10"'),
        (HEAD.replace("latest", "8"), 'put it in quotes, as in "8"'),
        (HEAD + "  extraConfig:\n    DEFAULT:\n      debug: 1.10\n", ":10: NeutronMetadataAgent/a: spec.extraConfig["),
        (HEAD + "  verticalAutoscaling: {updateMode: Off}\n", "YAML reads a bare true, false, on, off"),
        (HEAD + "  extraConfig:\n    DEFAULT:\n      host: |\n        a\n", "write `|-` or `>-`"),
        (HEAD + "  chassisRef: {name: b}\n", ":8: NeutronMetadataAgent/a: spec.chassisRef: Duplicate value"),
        (HEAD + "  chassisRef: {name: b}\n", "first written on line 7; keep one, or merge the two"),
        (HEAD + HEAD, "put a `---` line before it"),
        (HEAD + "  extraMounts:\n  - secretRef: {name: a}\n", ":9: NeutronMetadataAgent/a: spec.extraMounts[0].mountP"),
        (HEAD + "  logging.level: INFO\n", ":8: NeutronMetadataAgent/a: spec.logging.level: Forbidden"),
        (
            HEAD.replace("{name: a}", "{name: a, labels: {v: 1}}"),
            "metadata.labels[v]: Invalid value: 1: must be of type",
        ),
        (HEAD.replace("{name: a}", "{name: a, namespace: a.b}"), "metadata.namespace"),
        (HEAD.replace("{name: a}", "{}"), "name or generateName is required"),
        (HEAD.replace("MetadataAgent", "MetaDataAgent"), 'did you mean "NeutronMetadataAgent"?'),
        (HEAD.replace("v1alpha1", "v1"), ":1: NeutronMetadataAgent/a: apiVersion: Unsupported value"),
        (HEAD.replace(".openstack", ""), "apiVersion: Unsupported value"),
        (HEAD.replace("kind:", "Kind:"), "a.yaml:1: not a Kubernetes object: kind must be set"),
        (HEAD.replace("  image", "\timage"), "indent with spaces, not tabs"),
        (HEAD.replace("kind: ", "kind:\xa0"), "not valid YAML or JSON: could not find expected ':'"),
        (HEAD.replace("latest", "{{ .Values.tag }}"), "render the template"),
        (f"```yaml\n{HEAD}```\n", "a.yaml:1: not valid YAML or JSON"),
        (HEAD.replace("latest", "\x1b[0m"), "a.yaml:6: the line holds a control character"),
        ((HEAD + "# größer\n").encode("cp1252"), "a.yaml:8: the text is neither UTF-8 nor UTF-16"),
        (json.dumps([AGENT]), "wrap them in `kind: List`"),
        (json.dumps(AGENT, indent=1)[:-3], "not valid YAML or JSON"),
        ('{"apiVersion": "v1",\n"kind": "A",\n"kind": "B"}', "a.yaml:3: B: kind: Duplicate value"),
        (SECRET_HEAD.replace("Secret", "secret"), 'did you mean "Secret"?'),
        ("# nothing\n", "no objects in"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_refusal_says_where_and_what_to_write(file, text, words):
    assert words in refusal(file(text))


def test_an_error_in_one_document_blames_no_valid_line_of_another(file):
    script = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a.js: |\n    // a comment\n"
    assert refusal(file(f"{script}---\napiVersion: v1\n")).endswith(":8: not a Kubernetes object: kind must be set")


def test_a_fault_in_a_list_has_the_line_of_its_field(file):
    text = json.dumps(
        {**LIST, "items": [SECRET, neutron({"jobs.tolerations": [{"key": "a", "effect": "X"}]})]}, indent=2
    )
    (fault,) = documents.admit(documents.read([file(text)])).faults
    assert fault.path == "spec.jobs.tolerations[0].effect"
    assert '"effect": "X"' in text.splitlines()[fault.line - 1]


def test_a_missing_file_or_an_empty_folder_is_named(tmp_path):
    assert refusal(tmp_path / "absent.yaml").endswith("absent.yaml: No such file or directory")
    assert "holds no .yaml, .yml or .json file" in refusal(tmp_path)


def test_other_kinds_are_kept_and_not_judged(file):
    text = f"{SECRET_HEAD}data: {{a: 1, a: 2}}\n---\napiVersion: core.example.org/v1\nkind: Neutron\nspec: 1\n"
    found = documents.read([file(text)])
    assert [document.kind for document in found] == ["Secret", "Neutron"]
    assert documents.admit(found) == ([], [])


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{SECRET_HEAD}stringData:\n  password: {value}\n"
            for value in ("*x4711", "@x4711", '"x4711', '"\\q4711"', "4711", "a: x4711", "[x4711", "!x4711!a b")
        ),
        f"{SECRET_HEAD}stringData: {{password: a,x4711,x4711}}\n",
        f"{SECRET_HEAD}stringData: x4711\n",
        f"{SECRET_HEAD}data: {{password: x4711}}\n",
        f"{SECRET_HEAD}data: {{password: !!binary x4711}}\n",
        "x4711\n",
        HEAD + "  extraConfig: {DEFAULT: {metadata_proxy_shared_secret: x4711}, designate: {password: 4711}}\n",
        HEAD + '  extraConfig: {designate: {password: "x4711\\n", pasword: x4711}, DEFAULT: x4711}\n',
        json.dumps(neutron({"keystoneEndpoint": "ftp://user:x4711@keystone"})),
    ],
    ids=range(16),
)
def test_no_refusal_quotes_a_secret(file, text):
    assert "4711" not in refusal(file(text)).replace(str(file(text)), "")


def laughs(seed):
    levels = "".join(f"l{level + 1}: &l{level + 1} [{', '.join([f'*l{level}'] * 9)}]\n" for level in range(30))
    return f"{SECRET_HEAD}l0: &l0 {seed}\n{levels}"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: laughs("lol"), "the aliases expand to more than"),
        (lambda: laughs("x" * limits.MIB), "a.yaml:6: the aliases expand to more than"),
        (lambda: "a: &a [*a]", "the alias names no earlier anchor"),
        (lambda: "a: " + "[" * 10**6, "nested more than 100 levels deep"),
        (lambda: '{"a":' * 10**6, "nested more than 100 levels deep"),
        (lambda: '{"a":' * 101 + "1" + "}" * 101, "nested more than 100 levels deep"),
        (lambda: f"a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a{']' * 60}", "nested more than 100 levels deep"),
        (lambda: "#" * (limits.FILE_BYTES + 1), "larger than 16 MiB"),
        (lambda: "[" + "a," * limits.FILE_VALUES + "a]", "more than 200000 keys and values"),
        (lambda: json.dumps(neutron({"region": "x" * 4 * limits.MIB})), "the spec is larger than 3 MiB"),
        (lambda: json.dumps(neutron({"cache.servers": ["a"] * 20_000})), "the spec has more than 20000 values"),
        (lambda: json.dumps(neutron({"extraConfig": {"s" * 1025: {"a": "b"}}})), "a key of more than 1024 characters"),
        (lambda: json.dumps(neutron({"extraConfig": {"s": {"a": "é" * 2**19}}})), "more than 1 MiB of options"),
        (lambda: json.dumps(neutron({"extraConfig": {"s": {"a" * 1000: [1] * 1100}}})), "more than 1 MiB of options"),
        (lambda: json.dumps(neutron({"cache.servers": [1] * 500})), "only the first 200 faults are listed"),
    ],
)
def test_past_a_limit_the_file_is_refused(file, make, words):
    assert words in refusal(file(make()))
