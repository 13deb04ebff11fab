"""From counts of wins to a complete preference matrix."""

from dataclasses import dataclass, field

import numpy as np

from duelbudget.model.preferences import Preferences
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, listing
from duelbudget.votes.bradley_terry import fit_strengths, win_chances
from duelbudget.votes.posterior.votes import Votes, check_connected

WINNER_BY_FIT = "is the Condorcet winner only by that fit"


@dataclass(eq=False)
class Tally:
    """`wins[i, j]` counts the wins of arm i over arm j, a tie as half a win each way."""

    arms: tuple[str, ...]
    wins: Floats
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    label: str = ""  # what messages call the file
    # The probabilities, where the file gives them: dividing again could move their last digit.
    exact: Floats | None = None
    overlap: Floats | None = None  # as in `Votes`, if the wins come from voters' rankings
    left_out: tuple[str, ...] = ()  # the names that have votes, but are not among `arms`

    def votes(self) -> Votes | None:
        """None for probabilities, which do not say how many votes stand behind them."""
        return Votes.from_wins(self.arms, self.wins, self.overlap) if self.exact is None else None

    def labelled(self, messages: list[str]) -> tuple[str, ...]:
        return tuple(f"{self.label}: {message}" for message in messages)

    def preferences(self) -> Preferences:
        """Take each observed pair as it is, and fill the rest from a Bradley-Terry fit."""
        arms, size = self.arms, len(self.arms)
        if size < 2:
            raise InputError(f"{self.label}: fewer than two arms are compared. Add another.")
        wins = np.where(np.eye(size, dtype=bool), 0.0, self.wins)
        games = wins + wins.T
        seen = games > 0
        matrix = np.divide(wins, games, out=np.full_like(wins, 0.5), where=seen)
        if self.exact is not None:
            matrix[seen] = self.exact[seen]
        filled = ~seen & ~np.eye(size, dtype=bool)
        pairs, unseen = size * (size - 1) // 2, np.count_nonzero(filled) // 2
        note = f"{size:,} arms; {pairs - unseen:,} of {pairs:,} pairs were compared."
        warnings = list(self.warnings)
        if unseen:
            others = "; keep the largest with `connected: largest`; or choose one with `arms`"
            try:
                check_connected(games, arms, others)
            except InputError as error:
                raise InputError(f"{self.label}: {error}") from None
            matrix[filled] = win_chances(fit_strengths(wins))[filled]
            warnings.append(
                f"{unseen:,} of {pairs:,} pairs {'was' if unseen == 1 else 'were'} never compared, "
                "and filled in from a regularised Bradley-Terry fit."
            )
            winner = Preferences(arms, matrix).condorcet_winner
            if winner is not None and filled[winner].any():
                rivals = listing((arms[i] for i in np.flatnonzero(filled[winner])), 5)
                warnings.append(f"{arms[winner]!r} {WINNER_BY_FIT}: it never met {rivals}.")
        notes = self.labelled([*self.notes, note])
        return Preferences(arms, matrix, filled, notes, self.labelled(warnings))
