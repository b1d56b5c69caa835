#!/usr/bin/env python
"""The stand-in as a build that speaks protocol=current."""

from tests.unity.stand_in import current

current.play()
