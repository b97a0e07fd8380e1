"""The demo prints what other programs say, as they said it."""

from neutronctl.demo.output import Printer


def test_a_mac_address_holds_no_emoji_code(capsys):
    line = 'addresses: ["fa:16:3e:ab:cd:01 10.0.0.5"]'
    Printer().plain(line)
    assert capsys.readouterr().out == f"{line}\n"
