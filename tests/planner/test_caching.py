from neutron_base.caching import cached_by_size


def test_large_arguments_are_soon_forgotten_and_push_no_small_one_out():
    calls = []
    remembered = cached_by_size(1000, len)(calls.append)
    large = [f"{number}".ljust(100_000) for number in range(100)]
    for text in ("small", *large, "small", large[-1], large[0]):
        remembered(text)
    assert calls == ["small", *large, large[0]]
