"""The messages of ML-Agents 0.7 (API-7), which no release of mlagents-envs speaks. Only fields in use are listed."""

from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

# Each field's number and type. "[]" marks a list and "{}" a map with string keys. Enumerations travel as int32.
SCHEMA = {
    "UnityMessage": {"header": (1, "Header"), "unity_output": (2, "UnityOutput"), "unity_input": (3, "UnityInput")},
    "Header": {"status": (1, "int32")},
    "UnityOutput": {"rl_output": (1, "RlOutput"), "rl_initialization_output": (2, "InitializationOutput")},
    "UnityInput": {"rl_input": (1, "RlInput"), "rl_initialization_input": (2, "InitializationInput")},
    "InitializationInput": {"seed": (1, "int32")},
    "InitializationOutput": {"name": (1, "string"), "version": (2, "string"), "brain_parameters": (5, "Brain[]")},
    "Brain": {
        "vector_observation_size": (1, "int32"),
        "num_stacked_vector_observations": (2, "int32"),
        "vector_action_size": (3, "int32[]"),
        "camera_resolutions": (4, "Resolution[]"),
        "vector_action_space_type": (6, "int32"),
        "brain_name": (7, "string"),
        "is_training": (8, "bool"),
    },
    "Resolution": {"width": (1, "int32"), "height": (2, "int32"), "gray_scale": (3, "bool")},
    "RlOutput": {"agentInfos": (2, "AgentInfos{}")},
    "AgentInfos": {"value": (1, "AgentInfo[]")},
    "AgentInfo": {
        "stacked_vector_observation": (1, "float[]"),
        "visual_observations": (2, "bytes[]"),
        "reward": (7, "float"),
        "done": (8, "bool"),
        "max_step_reached": (9, "bool"),
        "id": (10, "int32"),
    },
    "RlInput": {
        "agent_actions": (1, "AgentActions{}"),
        "environment_parameters": (2, "Parameters"),
        "is_training": (3, "bool"),
        "command": (4, "int32"),
    },
    "AgentActions": {"value": (1, "AgentAction[]")},
    "AgentAction": {"vector_actions": (1, "float[]")},
    "Parameters": {"float_parameters": (1, "float{}")},
}


def _add_field(message: Any, name: str, number: int, kind: str) -> None:
    base = kind.rstrip("[]{}")
    field = message.field.add(name=name, number=number)
    field.label = Field.LABEL_OPTIONAL if base == kind else Field.LABEL_REPEATED
    if kind.endswith("{}"):  # on the wire, a map is a list of pairs
        entry = message.nested_type.add(name=f"{name.title().replace('_', '')}Entry", options={"map_entry": True})
        _add_field(entry, "key", 1, "string")
        _add_field(entry, "value", 2, base)
        field.type, field.type_name = Field.TYPE_MESSAGE, f".api7.{message.name}.{entry.name}"
    elif base in SCHEMA:
        field.type, field.type_name = Field.TYPE_MESSAGE, f".api7.{base}"
    else:
        field.type = Field.Type.Value(f"TYPE_{base.upper()}")


def _message_class() -> Any:
    file = FileDescriptorProto(name="api7.proto", package="api7", syntax="proto3")
    for name, fields in SCHEMA.items():
        message = file.message_type.add(name=name)
        for field, (number, kind) in fields.items():
            _add_field(message, field, number, kind)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("api7.UnityMessage"))


UnityMessage = _message_class()
