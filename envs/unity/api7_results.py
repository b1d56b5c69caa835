"""How the API-7 scene's episodes ended. It tells only in a CSV file that it writes on quitting."""

import time
from pathlib import Path
from typing import NamedTuple

from envs.tasks.outcomes import Outcome
from envs.unity.player import POLL_SECONDS, QUIT_SECONDS, Player

CODES = {"1": Outcome.EMERGENCE, "2": Outcome.MISS, "3": Outcome.SUCCESS}
UNFINISHED = "0"  # some revisions of the scene write this for a time-out or a forced reset, and others no row


class Ending(NamedTuple):
    outcome: Outcome
    collided: bool | None = None


def read_results(path: Path) -> list[Ending]:
    """Each row is a collision flag and a code. Raises ValueError for anything else."""
    endings = []
    for number, row in enumerate(path.read_text("utf-8-sig").split(), 1):
        hit, _, code = row.partition(",")
        if hit not in ("0", "1") or code not in (*CODES, UNFINISHED):
            raise ValueError(f"row {number} is not a collision flag and a result")
        if code != UNFINISHED:
            endings.append(Ending(CODES[code], hit == "1"))
    return endings


class OutcomeLog:
    """Notes one player's episode ends in order, so that they can be paired with the rows of its file."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._folder = player.process.folder if player.process else player.settings.editor_project
        self._older = self._files()
        self.endings: list[Ending] = []  # of the episodes that the env has ended
        self._rows: list[int | None] = []  # for each row to come, its place in `endings`

    def note_timeout(self) -> None:
        self.endings.append(Ending(Outcome.TIMEOUT))

    def note_end(self) -> None:
        self._rows.append(len(self.endings))
        self.endings.append(Ending(Outcome.UNKNOWN))

    def note_unseen_end(self) -> None:
        """An abandoned episode ended in the one physics step that the scene takes before it obeys a reset."""
        self._rows.append(None)

    def settle(self) -> list[Ending]:
        """Make the player quit, and return the endings. Those that its file does not settle stay unknown."""
        with self._player.quitted():
            try:
                results = self._results() if self._rows else []
            except ValueError as problem:
                self._player.warn(f"{problem}, so success, miss and emergence stay unknown")
                return self.endings
        for place, result in zip(self._rows, results, strict=True):
            if place is not None:
                self.endings[place] = result
        return self.endings

    def _results(self) -> list[Ending]:
        if self._folder is None:
            raise ValueError("keeps its CSV of results in its project, which backend.editor_project does not name")
        deadline = time.monotonic() + (0 if self._player.process else QUIT_SECONDS)  # we cannot see the editor stop
        while True:
            try:
                return self._complete_results()
            except ValueError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(POLL_SECONDS)

    def _complete_results(self) -> list[Ending]:
        files = self._files() - self._older
        if len(files) != 1:
            raise ValueError(f"wrote {len(files) or 'no'} CSV files of results in {self._folder} on quitting")
        (path,) = files
        try:
            results = read_results(path)
        except ValueError as problem:
            raise ValueError(f"wrote {path}, which cannot be read ({problem})") from None
        if len(results) != len(self._rows):
            raise ValueError(f"wrote {len(results)} results in {path} for {len(self._rows)} episodes")
        return results

    def _files(self) -> set[Path]:
        return {*self._folder.glob("*.csv"), *self._folder.glob("csv/*.csv")} if self._folder else set()
