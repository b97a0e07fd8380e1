"""The demo prints what other programs say, as they said it."""

import pytest

from neutronctl.demo.output import Printer

pytestmark = pytest.mark.fast


def test_a_mac_address_holds_no_emoji_code(capsys):
    line = 'addresses: ["fa:16:3e:ab:cd:01 10.0.0.5"]'
    Printer().plain(line)
    assert capsys.readouterr().out == f"{line}\n"
