"""What holds for every admitted object, and for any JSON at all."""

import copy

from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st

from crds.admission import agent_spec, default, neutron_spec, review
from crds.definitions import DEFINITIONS, openapi
from tests.admission.resources import rollout
from tests.admission.strategies import agents, neutrons

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
admitted = neutrons() | agents()
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@settings(seeded, max_examples=150)
@given(admitted)
def test_defaulting_is_idempotent_and_changes_no_verdict(obj):
    original = copy.deepcopy(obj)
    once = default(obj)
    assert obj == original
    assert default(once) == once
    assert review(obj).faults == review(once).faults == review(once, obj).faults == []
    read = neutron_spec if obj["kind"] == "Neutron" else agent_spec
    assert read(obj) == read(once)


def test_the_strategies_reach_every_field_of_both_kinds():
    unseen = {(kind, name) for kind in list(DEFINITIONS)[:2] for name in openapi(DEFINITIONS[kind].spec)["properties"]}

    def leaves_none_unseen(obj):
        unseen.difference_update((obj["kind"], name) for name in obj["spec"])
        return not unseen

    find(admitted, leaves_none_unseen, settings=settings(seeded, max_examples=300, phases=[Phase.generate]))
    assert not unseen


def places(value):
    """Every map or list in a value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(seeded, max_examples=40)
@given(admitted | st.builds(rollout), st.lists(any_json, min_size=1, max_size=3))
def test_junk_in_any_place_is_judged_and_never_raises(obj, junk):
    stored = copy.deepcopy(obj)
    for index, (parent, key) in enumerate(list(places(obj))):
        kept, parent[key] = parent[key], junk[index % len(junk)]
        once = default(obj)
        assert default(once) == once
        if not review(obj, stored).faults and obj["kind"] != "NeutronRollout":
            (neutron_spec if obj["kind"] == "Neutron" else agent_spec)(obj)
        review(stored, obj)
        parent[key] = kept
