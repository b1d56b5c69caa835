"""The measures, against values worked by hand."""

import numpy as np
import pytest

from representations.datasets.records import NO_LABELS, labels_of
from representations.evaluation import probes
from representations.evaluation.detection import ClassScore
from representations.evaluation.tracking import Tracker, cosines, hota

LEFT, RIGHT, TOP = np.array([[0.2, 0.5, 0.2, 0.2], [0.8, 0.5, 0.2, 0.2], [0.5, 0.1, 0.2, 0.2]])


def test_average_precision_and_iou():
    score = ClassScore()
    score.add(np.array([LEFT, LEFT, RIGHT]), np.array([0.9, 0.8, 0.4]), np.array([LEFT, RIGHT]))  # hit, repeat, hit
    score.add(np.zeros((0, 4)), np.zeros(0), np.array([TOP]))  # missed
    # Only the two most confident boxes of the first frame count towards IoU.
    expected = {"ap50": (1 + 2 / 3) / 3, "iou": 1 / 3, "precision": 1 / 2, "recall": 1 / 3}
    assert score.summary(threshold=0.5) == pytest.approx(expected)


def walkers(*identities):
    return labels_of([[0.1, 0.1, 0.3, 0.5], [0.6, 0.1, 0.8, 0.5]], [0, 0], identities)


def test_hota():
    truth = [walkers(3, 80)] * 4
    assert hota([([*truth, NO_LABELS], [*truth, NO_LABELS])])["hota"] == pytest.approx(100)
    assert hota([(truth, [NO_LABELS] * 4)])["hota"] == 0
    # After a swap half-way, each match shares 2 frames with its track out of 4 + 4 - 2.
    swapped = hota([(truth, [walkers(0, 1)] * 2 + [walkers(1, 0)] * 2)])
    assert swapped == pytest.approx({"hota": 100 / 3**0.5, "deta": 100, "assa": 100 / 3})


def test_tracks_follow_latents_and_outlive_short_gaps():
    tracker, (a, b, c) = Tracker(3, cosines, 0.5, patience=1, memory=0.5), np.eye(3, dtype=np.float32)
    frames = [[a, b], [3 * b, a + 0.1 * c], [], [b, c], [a, b]]
    assert [tracker.assign(np.reshape(each, (-1, 3))).tolist() for each in frames] == [
        [0, 1],
        [1, 0],
        [],
        [1, 2],
        [3, 1],
    ]


def test_a_missed_digit_is_an_error():
    classes = np.arange(40) % 4
    fit = probes.Objects(np.eye(4)[classes], np.ones(40, bool), classes)
    scores = probes.classify(fit, fit._replace(found=np.arange(40) >= 4), 1.0)
    assert (scores["accuracy"], scores["precision"], scores["found"]) == pytest.approx((0.9, 1.0, 0.9))


def test_the_sum_is_scored_on_clips_that_were_not_fitted():
    random = np.random.default_rng(0)
    what = random.normal(size=(40, 2))
    fit, test = probes.divide(probes.Sums(what, random.normal(size=(40, 1)), what @ [2, -1]), 0.25)
    assert len(test.total) == 10
    assert probes.regress(fit, test)["r2"] == pytest.approx(1)
    assert probes.regress(fit, test._replace(total=-test.total))["r2"] < 0
