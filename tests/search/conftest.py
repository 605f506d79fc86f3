from tests.sync.conftest import open_rig, postgres, recipe, rig

__all__ = ["open_rig", "postgres", "recipe", "rig"]
