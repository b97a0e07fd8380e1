"""The diff of a config file."""

from hypothesis import given
from hypothesis import strategies as st

from stacks.preview.config_diff import line_diff
from tests.planner.any_spec import seeded

_lines = st.lists(st.sampled_from([f"a = {value}" for value in "12345"]), max_size=8)


def test_only_what_differs_is_shown_under_its_section():
    before, after = "[x]\na = 1\nb = 2\nc = 3\n[y]\na = 1\n", "[w]\na = 1\n[x]\na = 1\nb = 9\nc = 3\n[y]\n"
    assert list(line_diff(before, after)) == ["+[w]", "+a = 1", " [x]", "-b = 2", "+b = 9", " [y]", "-a = 1"]


@seeded(100)
@given(_lines, _lines)
def test_the_diff_accounts_for_every_line_of_a_repeated_option_and_for_their_order(old, new):
    diff = list(line_diff("\n".join(old), "\n".join(new)))
    removed, added = ([line[1:] for line in diff if line[0] == sign] for sign in "-+")
    assert sorted(old + added) == sorted(new + removed) and bool(diff) == (old != new)
