"""Real certificates, for tests that rotate one. They are valid by the wall clock and by the planner bench's."""

from datetime import UTC, datetime
from functools import cache

from sandbox.pki import Authority

LONG = (datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC))


@cache
def authority(number=1):
    return Authority(f"authority {number}", LONG)


@cache
def identity(number=1):
    """`tls.crt`, `tls.key` and `ca.crt`. Each number has its own certificate and key, from one authority."""
    return authority().issue(f"client {number}", valid=LONG).secret_data


def bundle(number=1):
    return authority(number).certificate
