"""The props that physics has to mind, packed for the kernels: the solid ones, and the named ones with their triggers.

Lengths are in a prop's own axes, measured from its target point.
"""

from collections.abc import Sequence

import numpy as np

from sim.kernel import Record, part
from sim.props import MAX_OPENINGS, Prop, Zone
from sim.shapes import FLAT, Face, faces_of
from sim.vectors import Vec, add, axes_of, to_world, vec
from sim.world import PlacedProp

FACE_RADIUS = 0.005  # m: half the thickness of a flat face

# The rectangle `corner + s × along + t × across`, thickened by `radius`. A pipe has no width, and a ball no length.
SOLID = np.dtype([("corner", float, 3), ("along", float, 3), ("across", float, 3), ("radius", float)], align=True)
_ZONE = np.dtype([("centre", float, 3), ("half_size", float, 3), ("exists", np.bool_)], align=True)
BODY = np.dtype(
    [
        ("index", np.int64),  # among the scene's props
        ("target", float, 3),
        ("first", np.int64),  # its run of solids, which is empty if it is not solid
        ("end", np.int64),
        ("half_thickness", float),  # of its shapes, along z
        ("radius", float),  # of a sphere around them
        ("named", np.bool_),  # only then has it triggers
        ("reach", float),  # of its shapes and zones, along z
        ("target_zone", _ZONE),
        ("miss_zone", _ZONE),
        ("opening_count", np.int64),
        ("openings", float, (MAX_OPENINGS, 2, 2)),  # the ranges of x and of y
    ],
    align=True,
)


def solids_of(prop: Prop) -> np.ndarray:
    solids = np.array([_solid(face) for face in faces_of(prop.shapes, outline=True)], SOLID)
    solids["corner"] -= prop.target
    return solids


def corners_of(solids: np.ndarray) -> np.ndarray:
    """(4, S, 3)"""
    return np.stack([solids["corner"] + s * solids["along"] + t * solids["across"] for s in (0, 1) for t in (0, 1)])


def half_thickness(solids: np.ndarray) -> float:
    return (np.abs(corners_of(solids)[..., 2]) + solids["radius"]).max()


def openings_of(prop: Prop) -> np.ndarray:
    """(K, 2, 2)"""
    ranges = np.reshape([(each.x, each.y) for each in prop.apertures.values()], (-1, 2, 2))
    return ranges - np.reshape(prop.target[:2], (2, 1))


def bodies_of(placed: Sequence[PlacedProp]) -> tuple[np.ndarray, np.ndarray]:
    """(B,) BODY, and the (S,) SOLID that they refer to."""
    minded = [(index, each) for index, each in enumerate(placed) if each.name or each.prop.solid]
    bodies, solids = np.zeros(len(minded), BODY), np.zeros(0, SOLID)
    for body, (index, (name, _, prop, _)) in zip(bodies, minded, strict=True):
        own, openings = solids_of(prop), openings_of(prop)
        zones = _zone(prop.target_zone, prop), _zone(prop.miss_zone, prop)
        body["index"], body["target"], body["named"], body["first"] = index, prop.target, bool(name), len(solids)
        solids = np.concatenate([solids, own]) if prop.solid else solids
        body["end"], body["half_thickness"] = len(solids), half_thickness(own)
        body["radius"] = (np.linalg.norm(corners_of(own), axis=2) + own["radius"]).max()
        body["opening_count"], body["openings"][: len(openings)] = len(openings), openings
        body["target_zone"], body["miss_zone"] = np.array(list(zones), _ZONE)
        body["reach"] = max(body["half_thickness"], *(abs(centre[2]) + half[2] for centre, half, _ in zones))
    return bodies, solids


@part
def point_of(pose: Record, point: np.ndarray) -> Vec:
    """A point of a prop, in the world."""
    return add(vec(pose.origin), to_world(axes_of(pose.axes), vec(point)))


def _zone(zone: Zone | None, prop: Prop) -> tuple[np.ndarray, np.ndarray, bool]:
    if zone is None:
        return np.zeros(3), np.zeros(3), False
    return np.subtract(zone.centre, prop.target), np.divide(zone.size, 2), True


def _solid(face: Face) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    first, offsets = face.corners[0], face.corners - face.corners[0]
    if face.form != FLAT:
        return first, offsets[1], np.zeros(3), face.radius
    # The least rectangle around it that has a side along its last edge.
    along = _direction(offsets[3] if offsets[3].any() else offsets[2])
    across = _direction(np.cross(np.cross(offsets[2], offsets[3] - offsets[1]), along))
    s, t = offsets @ along, offsets @ across
    return first + s.min() * along + t.min() * across, np.ptp(s) * along, np.ptp(t) * across, FACE_RADIUS


def _direction(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
