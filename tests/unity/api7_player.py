#!/usr/bin/env python
"""The stand-in as a build that speaks protocol=api7."""

from tests.unity.stand_in import api7

api7.play()
