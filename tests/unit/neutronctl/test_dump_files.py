"""What `backup get` and `backup put` check on the user's machine. `tests/real` copies through a cluster."""

import contextlib
import gzip
import hashlib
import io

import pytest

from kube.errors import TransportError
from neutron_base.errors import UserError
from neutronctl.backup import copying
from neutronctl.backup.dump_files import checked, created

TEXT = b"-- neutron-cloud: a_b\n-- neutron-release: 2026.1\n" + b"INSERT 1;\n" * 20_000 + b"-- Dump completed on 1\n"
DUMP = gzip.compress(TEXT)


class BreakingClaim:
    """Each connection breaks after `most` bytes."""

    def __init__(self, most, content=DUMP):
        self.most, self.content, self.variables = most, content, {"CLOUD": "a_b_1234", "FORMER_CLOUD": "a_b"}

    def mounted(self, timeout, writable):
        return contextlib.nullcontext()

    def run(self, script, *arguments, input_=()):
        self.received = b"".join(input_)
        return f"x.sql.gz {len(DUMP)} {hashlib.sha256(DUMP).hexdigest()}"

    def stream(self, command, output):
        output(self.content[int(command[2]) - 1 :][: self.most])
        raise TransportError("it broke")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is no dump"),
        (TEXT, "is no dump"),
        (DUMP[:-4], "truncated"),
        (DUMP + b"more", "truncated"),
        (gzip.compress(TEXT[:-30]), "truncated"),
        (gzip.compress(TEXT.partition(b"\n")[2]), "not written by a backup"),
    ],
    ids=range(6),
)
def test_a_cut_or_foreign_file_is_refused(content, cause):
    with pytest.raises(UserError, match=cause):
        checked(io.BytesIO(content), "x")


def test_a_download_goes_on_where_it_broke(tmp_path):
    path, _ = copying.get(BreakingClaim(100), "", tmp_path, 9)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == DUMP
    with pytest.raises(UserError, match="exists"):
        copying.get(BreakingClaim(100), "", tmp_path, 9)


@pytest.mark.parametrize("claim", [BreakingClaim(0), BreakingClaim(100, DUMP[:4] + b"\1\1\1\1" + DUMP[8:])])
def test_a_download_that_fails_leaves_no_file(tmp_path, claim):
    with pytest.raises(UserError, match=r"it broke|did not arrive"):
        copying.get(claim, "x.sql.gz", tmp_path, 9)
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    with pytest.raises(UserError, match="File exists"), created(tmp_path / "x"):
        (tmp_path / "x").write_text("theirs")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["theirs"]


def test_another_clouds_dump_is_put_only_if_it_is_named(tmp_path):
    claim, path = BreakingClaim(0), tmp_path / "x.sql.gz"
    path.write_bytes(DUMP)
    assert copying.put(claim, path, "", 9) and claim.received == DUMP
    path.write_bytes(gzip.compress(b"-- neutron-format: 2\n" + TEXT))
    with pytest.raises(UserError, match="pass --of-cloud a_b"):
        copying.put(claim, path, "", 9)
    assert copying.put(claim, path, "a_b", 9)
