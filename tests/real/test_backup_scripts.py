"""The scripts of the backup and restore Jobs, against a real MariaDB."""

import gzip
import itertools
import subprocess
import time
from contextlib import closing

import pytest

from components.neutron.database.backup.manifests import script
from sandbox.pki import Authority
from sandbox.processes import ProcessGroup
from sandbox.real.network import ENVIRONMENT, Network
from sandbox.real.servers import mariadb

pytestmark = pytest.mark.real

PASSWORD = 'it\'s "$(id)" $$ `id` #a=b;\n ü\\'
ROWS = [["1", "6E6574F09F8C8D275C", "00FF0A"]]
_numbers = itertools.count()


@pytest.fixture(scope="module")
def server():
    with closing(ProcessGroup("scripts")) as group, closing(Network(group)) as network:
        database = mariadb.MariaDb(network)
        database.start()
        yield network, database


class Site:
    def __init__(self, server, folder):
        (self.network, self.server), self.root, self.schema = server, folder, f"schema{next(_numbers)}"
        self.server.create_database(self.schema, f"user{self.schema}", PASSWORD)
        self.sql(
            "CREATE TABLE networks (id INT PRIMARY KEY, name TEXT CHARSET utf8mb4, raw BLOB)",
            "CREATE TABLE ports (network INT, FOREIGN KEY (network) REFERENCES networks (id))",
            "INSERT INTO networks VALUES (1, 'net🌍''\\\\', X'00FF0A')",
            "INSERT INTO ports VALUES (1)",
        )
        for name in ("claim", "work", "tls"):
            (folder / name).mkdir()
        self.claim, self.tls = folder / "claim", folder / "tls"
        (folder / "hosts").write_text(f"{self.server.address} {mariadb.HOST} other.example.com\n")

    def sql(self, *statements):
        return self.server.sql(f"USE {self.schema}", *statements)

    def rows(self):
        return self.sql("SELECT id, HEX(name), HEX(raw) FROM networks")

    def files(self):
        return sorted(path.name for path in self.claim.iterdir())

    def run(self, name, *mounts, **variables):
        """The exit status and the report."""
        env = ENVIRONMENT | {
            "FOLDER": self.claim,
            "WORK": self.root / "work",
            "REPORT": self.root / "report",
            "CLAIM": "dumps",
            "DB_HOST": mariadb.HOST,
            "DB_PORT": "3306",
            "DB_NAME": self.schema,
            "DB_USER": f"user{self.schema}",
            "MYSQL_PWD": PASSWORD,
            "TLS_MODE": "",
            "TLS_FOLDER": f"{self.tls}/",
            "KEEP": "",
            "PROTECTED": "",
            "CLOUD": "ns_a",
            "OF_CLOUD": "ns_a",
            "RELEASE": "2026.1",
            "IMAGE": "r:5000/n:2026.1",
            "EXPANDED_TO": "",
            "REQUEST": "r1",
            **variables,
        }
        jail = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", self.root / "hosts", "/etc/hosts", *mounts]
        command = self.network.hub.enter([*jail, "/bin/sh", "-c", script(name)])
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        report = (self.root / "report").read_text()
        assert "`id`" not in done.stdout + done.stderr + report
        return done.returncode, report

    def dump(self, **variables):
        status, report = self.run("dump", **variables)
        assert status == 0, report
        return report.split("|")[1]

    def copy(self, dump, name, old=b"", new=b""):
        (self.claim / name).write_bytes(
            gzip.compress(gzip.decompress((self.claim / dump).read_bytes()).replace(old, new))
        )
        return name


@pytest.fixture
def site(server, tmp_path):
    return Site(server, tmp_path)


def test_a_load_leaves_exactly_what_was_dumped_and_happens_once(site):
    dump = site.dump(EXPANDED_TO="2026.2")
    site.sql("CREATE TABLE `later``s` (id INT)", "CREATE VIEW seen AS SELECT 1", "UPDATE networks SET name = 'x'")

    status, report = site.run("load", DUMP=dump)

    size = (site.claim / dump).stat().st_size
    assert (status, report) == (0, f"dump|{dump}||2026.1|2026.2|{size}|r:5000/n:2026.1\n")
    assert (site.rows(), site.sql("SHOW TABLES")) == (ROWS, [["networks"], ["ports"]])
    site.sql("DELETE FROM ports")
    assert site.run("load", DUMP=dump)[0] == 0 and site.sql("SELECT * FROM ports") == []
    assert "carried out before" in site.run("check", DUMP=dump)[1]
    assert site.run("check", DUMP=dump, REQUEST="r2")[0] == 0


@pytest.mark.parametrize("name", ["check", "load"])
def test_a_bad_dump_is_refused_and_overwrites_nothing(site, name):
    good = site.dump()
    (site.claim / "cut").write_bytes((site.claim / good).read_bytes()[:-4])
    (site.claim / "empty").touch()
    site.sql("DELETE FROM ports")
    causes = {
        "absent": "claim dumps has no dump absent",
        "cut": "cut is truncated",
        "empty": "empty is truncated",
        site.copy(good, "unfinished", b"-- Dump completed", b"INSERT"): "unfinished is truncated",
        site.copy(good, "foreign", b"-- neutron-", b"-- "): "not written by a backup of this operator",
        site.copy(good, "theirs", b"ns_a", b"ns_b"): "another cloud: of ns_b, and not of ns_a",
        site.copy(good, "newer", b"COLLATE=utf8mb3_general_ci", b"COLLATE=later_ci"): "needs the collation later_ci",
    }
    for dump, cause in causes.items():
        status, report = site.run(name, DUMP=dump)
        assert status == 1 and cause in report
    for other in ({"RELEASE": "2026.2"}, {"IMAGE": "r:5000/n:2026.1-p1"}):
        status, report = site.run(name, DUMP=good, **other)
        assert status == 1 and report.startswith("dump|") and "error" not in report
    assert "cannot write to claim dumps as user " in site.run(name, "--ro-bind", site.claim, site.claim, DUMP=good)[1]
    assert site.sql("SELECT * FROM ports") == []
    assert site.run(name, DUMP="theirs", OF_CLOUD="ns_b", IMAGE="mirror/n:2026.1")[0] == 0
    unknown = site.dump(RELEASE="", IMAGE="")
    assert site.run(name, DUMP=unknown, REQUEST="r2")[0] == 0


def test_a_load_gives_the_schema_the_collation_of_its_tables(site):
    site.sql("INSERT INTO networks VALUES (2, '\\n) ENGINE=InnoDB COLLATE=none;', '')")
    dump = site.dump()
    site.sql("ALTER DATABASE COLLATE utf8mb4_unicode_ci")
    site.sql(f"REVOKE ALTER ON {site.schema}.* FROM user{site.schema}")
    assert "cannot give the schema the dump's collation" in site.run("check", DUMP=dump)[1]
    site.sql(f"GRANT ALTER ON {site.schema}.* TO user{site.schema}")

    assert site.run("load", DUMP=dump)[0] == 0
    assert site.sql("SELECT @@collation_database") == [["utf8mb3_general_ci"]]


def test_dumps_under_the_clouds_former_name_are_listed_and_restored_but_not_pruned(site):
    ours = {"CLOUD": "ns_a_x-y_0f", "OF_CLOUD": "ns_a_x-y_0f", "FORMER_CLOUD": "ns_a_x-y"}
    theirs = site.dump(CLOUD="ns_a_x-y")
    former = site.copy(theirs, "ns_a_x-y_20200101T000000Z.sql.gz", b"-- neutron-format: 2\n")
    newest = site.dump(KEEP="1", **ours)

    listed = [line.split("|")[1:3] for line in site.run("list", **ours)[1].splitlines()]
    assert listed == [[newest, ""], [former, ""], [theirs, "ns_a_x-y"], ["3"]]
    assert "another cloud" in site.run("check", DUMP=theirs, **ours)[1]
    assert site.run("load", DUMP=former, **ours)[0] == 0
    (site.claim / ".ns_a_x-y+r2.restored").touch()
    assert "carried out before" in site.run("check", DUMP=former, REQUEST="r2", **ours)[1]


def test_pruning_spares_other_clouds_and_needed_dumps(site):
    first = site.dump()
    old = [site.copy(first, f"ns_a_2020010{day}T000000Z.sql.gz") for day in (1, 2, 3)]
    spared = [
        site.copy(first, "ns_a_20190101T000000Z.sql.gz", b"ns_a", b"ns_b"),
        site.copy(first, "ns_a_east_20190101T000000Z.sql.gz", b"ns_a", b"ns_a_east"),
        site.copy(first, "kept-by-hand.sql.gz"),
    ]

    newest = site.dump(KEEP="3", PROTECTED=old[0])

    assert site.files() == sorted([newest, first, old[2], old[0], *spared])
    listed = [line.split("|") for line in site.run("list")[1].splitlines()]
    assert [line[1] for line in listed] == [newest, first, old[2], old[0], spared[2], spared[1], spared[0], "7"]
    assert [line[2] for line in listed[4:7]] == ["", "ns_a_east", "ns_b"]


def test_pruning_spares_a_dump_that_was_put_there_for_a_week(site):
    first = site.dump()
    fresh, stale = (site.copy(first, f"ns_a_2020010{day}T000000Z.sql.gz") for day in (1, 2))
    (site.claim / f".{fresh}.put").write_text(f"{int(time.time()) + 3600}\n")
    (site.claim / f".{stale}.put").write_text(f"{int(time.time()) - 1}\n")

    newest = site.dump(KEEP="1")

    assert site.files() == [f".{fresh}.put", fresh, newest]


def test_a_long_list_is_cut_between_lines(site):
    first = site.dump()
    for number in range(90):
        site.copy(first, f"ns_a_20200101T0000{number:02}Z.sql.gz")
    *dumps, total = (report := site.run("list")[1]).splitlines()
    assert len(report) < 4096 and total == "total|91" and {line.count("|") for line in dumps} == {6}


def test_a_failed_dump_says_why_and_leaves_and_prunes_nothing(site):
    good = site.dump()
    site.sql("INSERT INTO networks SELECT seq + 1, '', RANDOM_BYTES(1000) FROM seq_1_to_200")

    status, report = site.run("dump", "--size", "8192", "--tmpfs", site.claim)
    assert status == 1 and "cannot write to claim dumps" in report and "No space left on device" in report
    status, report = site.run("dump", KEEP="1", MYSQL_PWD="wrong")
    assert status == 1 and "Access denied" in report and site.schema not in report
    site.sql("CREATE VIEW broken AS SELECT * FROM ports", "DROP TABLE ports")
    status, report = site.run("dump", KEEP="1")
    assert status == 1 and "the dump failed" in report
    site.sql("DROP VIEW broken", "DROP TABLE networks")
    assert site.run("dump", KEEP="1") == (0, "")
    assert site.files() == [good]


def test_tls_is_used_and_checked_as_the_mode_says(site):
    def works(mode, **variables):
        return site.run("dump", TLS_MODE=mode, **variables)[0] == 0

    site.sql(f"ALTER USER user{site.schema} REQUIRE SSL")
    (site.tls / "ca.crt").write_text(site.server.authority.certificate)
    assert not works("")
    assert works("verify-full") and not works("verify-full", DB_HOST="other.example.com")
    assert works("verify-ca", DB_HOST="other.example.com")
    site.sql(f"ALTER USER user{site.schema} REQUIRE X509")
    assert not works("require")
    site.server.authority.issue("client").write(site.tls)
    assert works("require")
    (site.tls / "ca.crt").write_text(Authority("another").certificate)
    assert not works("verify-ca")
