import numpy as np
from pytest import approx

from envs.tasks.clearance import clearest_ways
from sim.physics.bodies import openings_of, solids_of
from sim.props import Prop


def ways(*posts, **more):
    """For a hull 0.4 m wide and 0.2 m high, between posts 1.6 m high and 0.1 m thick. The target is at (0, 0.8)."""
    pipes = [{"start": [x, 0, 0], "end": [x, 1.6, 0], "radius": 0.05, "colour": [1, 0, 0]} for x in posts]
    prop = Prop.checked({"pipes": pipes, "target": [0, 0.8, 0], **more})
    return np.hstack(clearest_ways(openings_of(prop), solids_of(prop), (0.4, 0.2, 0.5)))


def test_the_way_through_a_plain_frame_is_its_middle():
    assert ways(-1, 3) == approx(np.array([(1, 0, 2 - 0.05 - 0.2, 0.8 - 0.1)]), abs=0.03)


def test_a_divider_leaves_two_ways_if_they_are_as_good_and_else_the_wider():
    assert ways(-1.5, 0, 1.5) == approx(np.array([(-0.75, 0, 0.5, 0.7), (0.75, 0, 0.5, 0.7)]), abs=0.03)
    assert ways(-1, 0, 2) == approx(np.array([(1, 0, 0.75, 0.7)]), abs=0.03)


def test_the_way_keeps_below_a_board_that_hangs_in_the_opening():
    board = {"x": [-1, 1], "y": [1, 1.6], "front": [1, 0, 0]}
    assert ways(-1, 1, plates=[board]) == approx(np.array([(0, 0.5 - 0.8, 0.75, 0.4)]), abs=0.03)
