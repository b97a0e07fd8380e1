from tests.real.conftest import cloud, real, real_operator, sdk

__all__ = ["cloud", "real", "real_operator", "sdk"]
