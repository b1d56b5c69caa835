"""One line for a policy that ends far below its pilot, with the likely cause."""

from collections import Counter
from collections.abc import Sequence

from agents.evaluation.episodes import Episode, run_episodes, summary
from agents.evaluation.policies import piloted
from agents.training.env_factory import EnvFactory
from envs.settings import EnvSettings
from envs.tasks.outcomes import Outcome

GOOD, FAR = 0.9, 0.1  # a success that needs no comment, and the gap to the pilot's that does

UNSEEN, LATE = "time out before the {prop} comes into view", "time out after the {prop} has been in view"
COLLISION, MISS, EMERGENCE = "are collisions", "miss the {prop} without touching anything", "come to the surface"
CAUSES = {
    UNSEEN: "it has not learnt to search, or the camera does not point that way",
    LATE: "it needs more steps= of training, or its vision cannot make that out in this water",
    COLLISION: "it needs more steps= of training, or was not trained on such a vehicle, camera or current",
    MISS: "it needs more steps= of training, or its vision misjudges where the way through is",
    EMERGENCE: "it has not learnt to keep its depth, or was not trained with this buoyancy",
}


def diagnosis(episodes: Sequence[Episode], settings: EnvSettings, num_envs: int, seed: int) -> dict[str, str]:
    """Metrics to add, if any. Given the `num_envs` and `seed` of the `episodes`, the pilot flies the same ones."""
    own = summary(episodes)
    if settings.backend.name != "twin" or own["success"] >= GOOD:
        return {}
    flown = run_episodes(EnvFactory(settings, None)(num_envs), piloted, len(episodes), seed).episodes
    pilot = summary(flown)
    if pilot["success_interval"][1] < GOOD:
        kind, words = _commonest(flown, settings)
        fault = (
            "the task has too little time, or the vehicle too little thrust"
            if kind in (UNSEEN, LATE)
            else ("the vehicle, a prop or the scene is described wrongly, or a prop stands in the way")
        )
        line = f"even the pilot, which knows the truth, succeeds in only {pilot['success']:.0%}"
    elif pilot["success"] > max(own["success"] + FAR, own["success_interval"][1]):
        kind, words = _commonest(episodes, settings)
        fault, line = CAUSES[kind], f"this is far below the pilot's {pilot['success']:.0%} on the same episodes"
    else:
        return {}
    return {"diagnosis": f"{line}; {words}, so probably {fault}"}


def _commonest(episodes: Sequence[Episode], settings: EnvSettings) -> tuple[str, str]:
    """The commonest kind of failure, and words for it."""
    failures = Counter(
        (_kind(episode), settings.task.stages[sum(episode.stages)].prop)
        for episode in episodes
        if episode.outcome != Outcome.SUCCESS
    )
    (((kind, prop), count),) = failures.most_common(1)
    return kind, f"{count / failures.total():.0%} of its failures {kind.format(prop=prop)}"


def _kind(episode: Episode) -> str:
    if episode.outcome == Outcome.TIMEOUT:
        return LATE if episode.sighted else UNSEEN
    return EMERGENCE if episode.outcome == Outcome.EMERGENCE else COLLISION if episode.collided else MISS
