"""Score a detector or an encoder.

  python -m representations.evaluate model=pretrained task=detection data=DIR
  python -m representations.evaluate model=RUN task=classification dataset=digits

Tasks: detection, reconstruction, classification, digit_sum, tracking.
With no data=, the test split of dataset= is generated.
"""

from pathlib import Path

from configs.command import run
from configs.compose import Primary, key_of
from representations.evaluation.settings import EvaluateSettings
from representations.shipped import locate

PRIMARY = Primary("evaluate", ("representations/evaluate", "representations/data", "world"))
USUAL_DATA = {"task=classification": "dataset=digits", "task=digit_sum": "dataset=moving_digits"}


def main(primary: Primary, overrides: list[str]) -> Path:
    if "dataset" not in map(key_of, overrides):
        overrides = [USUAL_DATA[each] for each in overrides if each in USUAL_DATA] + overrides
    settings = EvaluateSettings.checked(primary.compose(overrides))
    locate(settings.model)

    from representations.evaluation.tasks import evaluate

    return evaluate(settings)


if __name__ == "__main__":
    run(main, PRIMARY, __doc__)
