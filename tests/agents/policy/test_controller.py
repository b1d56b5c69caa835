import numpy as np
import pytest

from agents import model_file
from configs.schema import InputError


def test_the_controller_refuses_frames_and_sensors_that_do_not_fit():
    controller = model_file.load("pretrained").controller
    frames, sensors, state = np.zeros((1, 96, 96, 3), np.uint8), np.zeros((1, 10)), controller.initial_state(1)
    with pytest.raises(InputError, match="uint8"):
        controller.act(frames / 255, sensors, state, True)
    with pytest.raises(InputError, match="finite"):
        controller.act(frames, sensors * np.nan, state, True)
    with pytest.raises(InputError, match="state must be finite"):
        controller.act(frames, sensors, state * np.nan, False)
