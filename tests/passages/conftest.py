from tests.sync.conftest import open_rig, postgres, recipe

__all__ = ["open_rig", "postgres", "recipe"]
