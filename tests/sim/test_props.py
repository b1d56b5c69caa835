"""Props as YAML describes them: what is drawn, what is struck, and what is refused."""

import numpy as np
import pytest
from pytest import approx

from configs.schema import InputError
from envs.world import WorldSettings, default_world
from sim.props import Prop
from sim.shapes import faces_of
from sim.twin import Twin

RED = [1, 0, 0]
STILL = {"position": [0, 9, 0], "yaw": 0, "flip": 0, "shift": [[0, 0]] * 3, "tilt": [0, 0, 0]}
BALL = {"balls": [{"centre": [0, 0, 0], "radius": 0.3, "colour": RED}]}
CORNERS = [[-0.3, -0.2, 0], [-0.3, 0.2, 0], [0.3, 0.2, 0], [0.3, -0.2, 0]]
# Each with its width and height as seen from -z, and how far it stands out towards there.
SHAPES = {
    "pipe": ({"pipes": [{"start": [-0.3, 0, 0], "end": [0.3, 0, 0], "radius": 0.1, "colour": RED}]}, 0.6, 0.2, 0.1),
    "plate": ({"plates": [{"x": [-0.3, 0.3], "y": [-0.2, 0.2], "front": RED}]}, 0.6, 0.4, 0.005),
    "quad": ({"quads": [{"corners": CORNERS, "front": RED}]}, 0.6, 0.4, 0.005),
    "box": ({"boxes": [{"centre": [0, 0, 0.1], "size": [0.6, 0.4, 0.2], "colour": RED}]}, 0.6, 0.4, 0.005),
    "ball": (BALL, 0.6, 0.6, 0.3),
}


def world_of(props, **scene):
    """Clear water, and a camera at the hull's centre that gives 32 pixels a metre at 2 m."""
    usual = default_world("scene=open", "water.fog_density=[0,0]").plain()
    scene = {**usual["scene"], "gate": None, "approach": None, "objects": [], **scene}
    camera = {"position": [0, 0, 0], "field_of_view": 90, "near": 0.1}
    return WorldSettings.checked({**usual, "props": props, "scene": scene, "camera": camera})


def facing(world, xs=(0,), image_size=None):
    """Prop k stands at x = 3k, and a vehicle 2 m before each of `xs`."""
    twin = Twin(world, len(xs), image_size)
    twin.reset(None, 0)
    twin.poses["origin"] = [(3 * k, 9, 0) for k in range(twin.poses.shape[1])]
    twin.state["position"], twin.state["axes"], twin.poses["axes"] = [(x, 9, -2) for x in xs], np.eye(3), np.eye(3)
    return twin


def silhouette(prop):
    twin = facing(world_of({"thing": prop}, thing=STILL), image_size=(128, 128))
    (shown,) = twin.render().astype(int)
    twin.poses["shown"] = False
    change = np.abs(shown - twin.render()[0]).sum(-1)
    return change > max(change.max() / 4, 1)


def bows_after_driving_on(twin):
    for _ in range(40):
        twin.step([0.4, 0, 0, 0])
        yield twin.state["position"][:, 2] + 0.12, twin.state["collided"].copy()


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_drawn_and_struck_where_it_is(shape):
    prop, width, height, front = SHAPES[shape]
    seen = silhouette(prop)
    assert (seen.any(0).sum(), seen.any(1).sum()) == approx((32 * width, 32 * height), abs=2)
    bows, collided = zip(*bows_after_driving_on(facing(world_of({"thing": prop}, thing=STILL))), strict=True)
    assert collided[-1]
    assert np.max(bows) == approx(-front, abs=0.01)


def test_a_ball_is_round():
    seen = silhouette({"balls": [{"centre": [0, 0, 0], "radius": 0.6, "colour": RED}]})
    radius = np.hypot(*(np.indices(seen.shape) - 63.5)) / np.sqrt(seen.sum() / np.pi)
    assert seen[radius < 0.95].all()
    assert not seen[radius > 1.05].any()


def test_a_side_with_no_colour_is_not_drawn():
    assert not silhouette({"quads": [{"corners": CORNERS[::-1], "front": RED}]}).any()
    assert silhouette({"quads": [{"corners": CORNERS[::-1], "front": RED, "back": RED}]}).any()


def test_copies_stand_evenly_around_the_y_axis():
    prop = Prop.checked({"balls": [{"centre": [0, 1, 2], "radius": 0.1, "colour": RED, "copies": 4}]})
    centres = np.array([face.corners[0] for face in faces_of(prop.shapes)])
    assert centres == approx(np.array([(0, 1, 2), (2, 1, 0), (0, 1, -2), (-2, 1, 0)]))


def test_every_solid_prop_stops_the_hull_named_or_not_and_no_other_does():
    props = {"ball": BALL, "ghost": {**BALL, "solid": False}}
    objects = [{**STILL, "kind": "ghost"}, {**STILL, "kind": "ball"}]
    world = world_of(props, ball=STILL, ghost=STILL, second={**STILL, "kind": "ball"}, objects=objects)
    *_, (bows, collided) = bows_after_driving_on(facing(world, (0, 3, 6, 9, 12, 1.5)))
    assert collided.tolist() == (bows < 0).tolist() == [True, False, True, False, True, False]
    assert world.labels == ("ball", "ghost")


@pytest.mark.parametrize(
    ("prop", "scene", "message"),
    [
        ({"ball": BALL["balls"]}, {}, "unknown option 'props.thing.ball'"),
        ({"balls": [{**BALL["balls"][0], "color": RED}]}, {}, "unknown option 'props.thing.balls.0.color'"),
        ({}, {}, "props.thing: a prop needs some pipes"),
        (BALL, {"other": STILL}, "the scene places other, which is not among the props: gate, thing"),
        (BALL, {"objects": [{**STILL, "kind": "thnig"}]}, "the scene places thnig"),
        (BALL, {"frction": 1}, "frction is neither a setting nor the placement of a prop"),
        (BALL, {"thing": None}, "at least one prop"),
    ],
)
def test_a_slip_is_refused_by_name(prop, scene, message):
    with pytest.raises(InputError, match=message):
        world_of({"thing": prop}, **{"thing": STILL, **scene})
