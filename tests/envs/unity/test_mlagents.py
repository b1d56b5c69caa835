"""The import hook reads the library's generated code, which no release promises to keep as it is."""

import importlib
import pkgutil

from envs.unity import mlagents
from envs.unity.current_player import VERSION


def test_the_library_is_the_release_that_the_hook_was_written_for():
    from mlagents_envs.environment import UnityEnvironment

    assert (mlagents.PACKAGE_VERSION, UnityEnvironment.API_VERSION) == ("0.28.0", VERSION)


def test_the_hook_builds_every_generated_module():
    package = importlib.import_module("mlagents_envs.communicator_objects")
    names = [each.name for each in pkgutil.iter_modules(package.__path__) if each.name.endswith("_pb2")]
    assert "unity_message_pb2" in names
    for name in names:
        module = importlib.import_module(f"{package.__name__}.{name}")
        assert module.DESCRIPTOR.name.endswith(f"/{name.removesuffix('_pb2')}.proto")
        assert all(hasattr(module, message) for message in module.DESCRIPTOR.message_types_by_name)
