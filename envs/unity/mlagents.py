"""The parts of mlagents-envs that we use, made importable under today's protobuf.

Release 0.28 speaks the current protocol, 1.5.0, and unlike 1.x it installs beside Python 3.11 and numpy 2. Its
generated modules use a way of building descriptors that protobuf has dropped, so an import hook builds them from the
schemas that they embed. The layout of that generated code is the only private part of the library that we rely on.
"""

import ast
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.internal import builder


class _SchemaLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # The generated code holds it as: DESCRIPTOR = FileDescriptor(..., serialized_pb=_b('...'))
        statements = ast.parse(self.get_data(self.path)).body
        calls = (each.value for each in statements if isinstance(each, ast.Assign) and isinstance(each.value, ast.Call))
        wrapped = next(each.value for call in calls for each in call.keywords if each.arg == "serialized_pb")
        assert isinstance(wrapped, ast.Call)
        schema = ast.literal_eval(wrapped.args[0]).encode("latin1")
        for dependency in FileDescriptorProto.FromString(schema).dependency:
            importlib.import_module(dependency.removesuffix(".proto").replace("/", ".") + "_pb2")
        file = vars(module)["DESCRIPTOR"] = descriptor_pool.Default().AddSerializedFile(schema)
        builder.BuildTopDescriptorsAndMessages(file, module.__name__, vars(module))


class _SchemaFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not (name.startswith("mlagents_envs.communicator_objects.") and name.endswith("_pb2")):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _SchemaLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _SchemaFinder())

from mlagents_envs import __version__ as PACKAGE_VERSION  # noqa: E402
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto  # noqa: E402
from mlagents_envs.rpc_utils import behavior_spec_from_proto  # noqa: E402
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel  # noqa: E402
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel  # noqa: E402
from mlagents_envs.side_channel.side_channel_manager import SideChannelManager  # noqa: E402

__all__ = [
    "PACKAGE_VERSION",
    "EngineConfigurationChannel",
    "EnvironmentParametersChannel",
    "SideChannelManager",
    "UnityMessageProto",
    "behavior_spec_from_proto",
]
