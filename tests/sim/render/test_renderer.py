import numpy as np
import pytest
from pytest import approx

from envs.world import default_world
from sim.simd import transmittance
from sim.twin import Twin

CLEAR = "water.fog_density=[0.02,0.02]"


def difference(twin, index):
    """How much each pixel changes when an object is taken away."""
    frames = twin.render().astype(float)
    twin.poses["shown"][:, index] = False
    change = frames - twin.render()
    twin.poses["shown"][:, index] = True
    return change


def test_the_gates_box_by_hand(posed):
    # The lens is 5 m before the target point. The gate is 3.202 × 1.6 m, and the focal length 231.1 px.
    twin = posed((11.562 + 0.045, 8.8, -27.12), image_size=(416, 416))
    assert twin.boxes().where[0, 0] * 416 == approx([208, 208, 231.1 * 3.202 / 5, 231.1 * 1.6 / 5], abs=0.3)


@pytest.mark.parametrize("size", [(96, 96), (75, 131), (200, 120)])
def test_true_boxes_enclose_the_rendered_pixels_tightly(size):
    # High in the water, so that the floor hides nothing.
    twin = Twin(default_world(CLEAR, "scene.gate.position=[0,8,0]", "scene.staging.vehicle.tilt=45"), 40, size)
    twin.stage(np.arange(40), distractors=True, shown=True)
    twin.poses["origin"][:, 1:, 1] = twin.poses["origin"][:, 1:, 1].clip(8, 9.8)
    boxes, gaps = twin.boxes(), []
    for index in range(twin.poses.shape[1]):
        twin.poses["shown"] = np.arange(twin.poses.shape[1]) == index
        for changed, box in zip(difference(twin, index).any(-1), boxes.where[:, index], strict=True):
            if changed.any() and box[2] > 0:
                rows, columns = np.nonzero(changed)
                drawn = np.array([columns.min(), rows.min(), -columns.max() - 1, -rows.max() - 1])
                true = np.concatenate([box[:2] - box[2:] / 2, -box[:2] - box[2:] / 2]) * np.tile(size[::-1], 2)
                gaps.append(drawn - true)
            else:
                assert not changed.any()
                assert (box[2:] * size[::-1]).min() < 1.5
    assert len(gaps) > 100
    assert np.min(gaps) > -1.01  # nothing is drawn outside the pixels that the box touches
    assert np.percentile(gaps, 98) < 1


def test_a_post_narrower_than_a_pixel_keeps_its_weight_wherever_it_falls(posed):
    positions = [(11.5 + shift, 8.8, -30) for shift in np.linspace(0, 0.15, 7)]  # across one pixel
    weights = []
    for zoom in (1, 8):
        twin = posed(positions, (0, 0, 0), CLEAR, image_size=(96 * zoom, 96 * zoom))
        twin.conditions[:] = twin.conditions[0]
        red = difference(twin, 0)[:, 46 * zoom : 50 * zoom, : 44 * zoom, 0]
        weights.append(red.sum((1, 2)) / zoom**2)
    assert weights[0] == approx(weights[1], rel=0.12)
    assert weights[1].min() > 50


def test_fog_keeps_exp_of_minus_density_times_distance(posed):
    assert [transmittance(np.float32(x)) for x in np.arange(0, 40, 0.25)] == approx(
        np.exp(-np.arange(0, 40, 0.25)), abs=2e-4
    )
    twin = posed((12.945 + 0.045, 8.9, -26.12), image_size=(200, 200))  # 4 m before the red strip
    twin.conditions["fog_density"], twin.conditions["fog_colour"], twin.conditions["sunlight"] = (
        0.25,
        (0.2, 0.6, 0.6),
        0,
    )
    expected = np.exp(-1) * 0.55 * np.array([0.8, 0, 0.02]) + (1 - np.exp(-1)) * np.array([0.2, 0.6, 0.6])
    assert twin.render()[0, 100, 100] == approx(255 * expected, abs=1)


@pytest.mark.parametrize(
    ("position", "angles", "distance"),
    [((0, 9.44, -26), (90, 0, 0), 2.0), ((0, 5.12, 0), (90, 0, 0), 5.0), ((0, 9.32, -26.82), (0, 180, 0), 3.0)],
    ids=["shelf", "bowl", "wall"],
)
def test_the_pool_is_drawn_where_it_is_solid(posed, position, angles, distance):
    twin = posed(position, angles, "scene.pool.colour=[0,0,0]", image_size=(33, 33))
    twin.conditions["fog_density"], twin.conditions["fog_colour"] = 0.2, 1
    assert -np.log(1 - twin.render()[0, 16, 16, 0] / 255) / 0.2 == approx(distance, abs=0.1)


def test_rolling_a_quarter_turn_turns_the_picture(posed):
    twin = posed([(11, 9, -26)] * 2, [(10, 20, 0), (10, 20, 90)], "camera.position=[0,0,0]", image_size=(64, 64))
    twin.conditions[1] = twin.conditions[0]
    level, rolled = twin.render().astype(int)
    assert np.abs(np.rot90(level, -1) - rolled).max() <= 2


def test_a_frame_does_not_depend_on_its_batch():
    twin = Twin(default_world(), 6, (40, 52))
    twin.stage(np.arange(6), distractors=True, shown=True)
    mask = np.arange(6) % 3 == 1
    assert (twin.render(mask) == twin.render()[mask]).all()
