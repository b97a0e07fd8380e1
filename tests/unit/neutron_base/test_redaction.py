"""One function keeps credentials out of conditions, events, logs, `status`, `render` and previews."""

import json
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.masking import masked_config, masked_manifest
from neutron_base.redact import redact
from reconcile_loop.runtime import logs
from stacks.internals import output
from stacks.preview.config_diff import line_diff

# Each credential stands between « and ».
CASES = [
    "mysql+pymysql://neutron:«hunter2»@mariadb/neutron",
    "connection = mysql+pymysql://neutron:«hu@n/t,er:2»@mariadb:3306/neutron",
    "rabbit://a:«hunter2»@one:5672,b:«hunter3»@two:5672/",
    "redis://:«hunter2»@cache and https://«hunter3»@example.org/state",
    "url = redis://cache:6379?db=0&password=«hunter2»&ssl=true",
    "url = https://example.org/hook?access_token=«hunter2»",
    "password = «hunter two»",
    "password=«hunter two»",
    "[nova]\npassword = «hunter2»\nusername = nova",
    "api_key = «hunter2»",
    "metadata_proxy_shared_secret = «hunter2»",
    "memcache_secret_key = «/hunter2»",
    "started with OS_PASSWORD=«hunter2» and --api-key=«hunter3» today",
    "login failed with password: «hunter2» for nova",
    "X-Auth-Token: «gAAAAhunter2»",
    "curl -H 'Authorization: Bearer «hunter.2»' failed",
    "bad options {'hmac_keys': '«hunter2»', 'enabled': True}",
    "bad options {'hmac_keys': «['hunter2', 'hunter3']», 'enabled': True}",
    "Login(user='nova', password=b'«hunter two»')",
    '{"password": "«hun\\"ter 2»", "user": "nova"}',
    '{"url":"http://api:80/","clientSecret":"«hunter2»","mail":"a@example.org","token":«12345»}',
    'Invalid value: "{\\"password\\":\\"«hunter2»\\"}": too long',
    'cut off at {"password": "«hunter2»',
    "-----BEGIN PRIVATE KEY-----«\nhunter2\n»-----END PRIVATE KEY-----\nand then",
    'Secret ns/name missing key "password"',
    'Secret ns/db-password: key "password": must not be empty',
    'DBConnectionSecret: "x" is invalid',
    "Secrets: https://site-b:6443 did not answer in time",
    "Secrets: https://admin:«hunter2»@site-b did not answer in time",
    "{ClientSecret:«hunter2» Name:nova}",
    "Database Secret exists but is missing expected keys",
    "Nova metadata shared secret: Secret a/b does not exist",
    "spec.volumes[0].secret.secretName: Required value",
    "spec.volumes[0].secret: Forbidden: may not specify more than 1 volume type",
    "pass --token-file /run/token, or --token-file=/run/token",
    "registry.example:5000/neutron@sha256:0123abcd",
    "docker-pullable://registry.example:5000/neutron@sha256:0123abcd",
    "Access denied for user 'neutron' (using password: YES)",
    "ovn_nb_private_key = /etc/ovn/tls.key",
    "auth_type = password\ntoken_cache_time = 300\npassword =\nkeys = root",
    "ssl:10.0.0.1:6641,ssl:10.0.0.2:6641 and http://neutron.cloud.svc:9696/",
]


def given_and_expected(case, mask):
    parts = case.replace("»", "«").split("«")
    return "".join(parts), "".join(mask if index % 2 else part for index, part in enumerate(parts))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("function", "mask"), [(redact, "***"), (masked_config, "[secret]")])
def test_credentials_are_masked_and_nothing_else(case, function, mask):
    text, expected = given_and_expected(case, mask)
    assert function(text) == expected
    assert function(expected) == expected


@pytest.mark.parametrize("case", CASES)
def test_logs_and_pulumi_errors_hold_no_credential(case):
    text, expected = given_and_expected(case, "***")
    record = logging.makeLogRecord({"name": "kube", "msg": "%s", "args": (text,), "error": ValueError(text)})
    line = json.loads(logs._Formatter(console=False).format(record))
    assert line["msg"] == line["error"] == expected
    assert "hunter" not in output.of_resource(text) + output.of_command(f"error: {text}")


def test_known_values_are_masked_in_every_spelling():
    known = ["rabbit://nova:p%40ss%20word@broker/", "secret", "abc"]
    text = "tried p@ss word, p%40ss%20word and secret as abc"
    assert redact(text, known, "[secret]") == "tried [secret], [secret] and [secret] as abc"
    assert redact("and [secret]", known, "[secret]") == "and [secret]"
    assert redact("password=other", ["password"]) == "***=***"


def test_what_neutron_marks_as_secret_is_masked_whatever_its_name():
    config = "[database]\nslave_connection = hunter2\nmax_retries = 3\n"
    assert redact(config) == config
    shown = masked_manifest({"kind": "ConfigMap", "metadata": {}, "data": {"neutron.conf": config}})
    assert shown["data"]["neutron.conf"] == config.replace("hunter2", "[secret]")
    assert list(line_diff(config, config.replace("hunter2", "hunter3"))) == [
        " [database]",
        "-slave_connection = [secret]",
        "+slave_connection = [secret]",
    ]


PIECES = ["://", "a", ":", "@", ",", "password", "_key", "=", " ", "\n", '"', "'", "\\", "[", "{", "?", "secret: "]


@settings(derandomize=True, max_examples=500, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from(["***", "[secret]"]))
def test_redacting_again_changes_nothing(text, mask):
    once = redact(text, mask=mask)
    assert redact(once, mask=mask) == once


@pytest.mark.parametrize("piece", [*PIECES, "://a:", "a:@,", "@a", 'password":"', "x 'token': ", "token=[", "a: "])
def test_a_long_repetitive_text_is_no_obstacle(piece):
    """Quadratic matching would take hours here."""
    assert redact("x://u:" + piece * (300_000 // len(piece)) + "\nend").endswith("end")


@pytest.mark.parametrize("name", ["PWD", "db_passphrase", "APIKEY", "Tokens", "\u017fecret", "api_\u212aey"])
def test_a_sensitive_name_is_found_in_any_case(name):
    assert redact(f"{name}=hunter2") == f"{name}=***"
