from tests.real.conftest import real, real_operator

__all__ = ["real", "real_operator"]
