"""Write ROS bags for the tests."""

import io

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore


def raw(rows, encoding, depth, padding=0):
    """`rows` is (height, width × depth) bytes."""
    data = np.pad(rows.reshape(len(rows), -1), ((0, 0), (0, padding)))
    fields = {"height": len(data), "width": rows[0].size // depth, "encoding": encoding, "is_bigendian": 0}
    return "sensor_msgs/msg/Image", fields | {"step": data.shape[1], "data": data.ravel()}


def compressed(image, kind="png", source="bgr8"):
    Image.fromarray(image).save(file := io.BytesIO(), kind, quality=95)
    fields = {"format": f"{source}; {kind} compressed bgr8", "data": np.frombuffer(file.getvalue(), np.uint8)}
    return "sensor_msgs/msg/CompressedImage", fields


def write_bag(path, topics, interval=0.1):
    """ROS 1 for a `.bag`. Otherwise a ROS 2 folder, in MCAP if its name says so."""
    old = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if old else Stores.ROS2_HUMBLE)
    plugin = rosbag2.StoragePlugin.MCAP if "mcap" in path.name else rosbag2.StoragePlugin.SQLITE3
    header = store.types["std_msgs/msg/Header"](*[0] * old, store.types["builtin_interfaces/msg/Time"](0, 0), "")
    with rosbag1.Writer(path) if old else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag:
        for topic, messages in topics.items():
            connection = bag.add_connection(topic, messages[0][0], typestore=store)
            for number, (kind, fields) in enumerate(messages):
                data = (store.serialize_ros1 if old else store.serialize_cdr)(store.types[kind](header, **fields), kind)
                bag.write(connection, 10**18 + round(number * interval * 1e9), data)
    return path
