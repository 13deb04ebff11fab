"""Contexts from a column of a file of votes, and phases from its dates."""

from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, model_validator

from duelbudget.model.preferences import Preferences, varying_preferences
from duelbudget.model.situations import CONTEXT, PHASE, check_size
from duelbudget.readers.options import Name
from duelbudget.readers.tabular.column import Labelled
from duelbudget.readers.tabular.table import about
from duelbudget.readers.vote_rows import ROW, VoteRows
from duelbudget.sources.context_features import FeatureFile
from duelbudget.sources.file_sources import PreferencesFromFile
from duelbudget.sources.periods import checked_period, phases_of
from duelbudget.sources.source import Folders
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import KeyedError, listing, suggest
from duelbudget.support.words import counted
from duelbudget.votes.held_out import held_out_scores
from duelbudget.votes.posterior.contexts import fit_contexts
from duelbudget.votes.posterior.votes import Votes
from duelbudget.votes.tally import complete

SITUATION_KEYS = {"context", "date", "period", "weights", "features"}


def _checked_weights(weights: Any) -> Any:
    if isinstance(weights, dict):
        for name, weight in weights.items():
            if type(weight) not in (int, float) or not 0 < weight < 1e300:
                raise KeyedError(name, "a weight must be a number above 0.")
    elif weights not in ("votes", "equal"):
        raise ValueError("write `votes`, `equal`, or a mapping from names to weights.")
    return weights


Weights = Annotated[Any, AfterValidator(_checked_weights)]


class VotesBySituation(PreferencesFromFile):
    date: Name | None = None
    period: Annotated[Any, AfterValidator(checked_period)] = None
    weights: Weights = "votes"
    features: FeatureFile | None = None

    @model_validator(mode="after")
    def _keys_belong_together(self) -> Self:
        if self.context and self.date:
            raise KeyedError("date", "give `context` for contexts or `date` for phases, not both.")
        if self.date and not self.period:
            raise KeyedError("period", "say how long a phase is, as in `period: year`.")
        if self.period and not self.date:
            raise KeyedError("date", "name the column of dates that `period` divides.")
        if self.features and not self.context:
            raise KeyedError("features", "only contexts have them. Name their `context` column.")
        if not self.context and not self.date:
            raise KeyedError("context", "name a column here or under `date`, or remove the key.")
        return self

    def situations(self) -> tuple[str, int]:
        return CONTEXT if self.context else PHASE, 1

    def situation_rows(self, folders: Folders) -> tuple[VoteRows, Labelled]:
        """The votes, and the context or phase of each."""
        votes = self.contents(folders, *[self.date] if self.date else []).vote_rows()
        where = phases_of(votes.dates[self.date], self.period) if self.date else votes.context
        assert where is not None
        return votes, where

    def build(self, folders: Folders) -> Preferences:
        votes, where = self.situation_rows(folders)
        features = self.features.read(folders, where.labels)[0] if self.features else None
        return shrunk_preferences(votes, self.situations()[0], where, self.weights, features)


def votes_of(rows: VoteRows) -> Votes:
    """A column that the study does not name is only a candidate for grouping the votes."""
    columns = rows.groupings.items()
    declared = {name: codes for name, codes in columns if rows.groupings_declared or name == ROW}
    candidates = {name: codes for name, codes in columns if name not in declared}
    sides = rows.first.astype(np.int64), rows.second.astype(np.int64)
    outcomes, cast = (rows.share, rows.weight), None if rows.cast is rows.weight else rows.cast
    return Votes(rows.arms, *sides, *outcomes, declared, candidates, rows.sides_as_shown, cast=cast)


def shrunk_preferences(
    votes: VoteRows, kind: str, where: Labelled, weights: Any, features: Floats | None
) -> Preferences:
    """A matrix for each label of `where`, which names each vote's context or phase."""
    names, arms, situation = where.labels, len(votes.arms), where.codes.astype(np.int64)
    with about(votes.label):
        check_size(kind, len(names), arms, 0 if features is None else features.shape[1])
        pooled = complete(votes.tally(), votes.label)
    shares = _weights(weights, names, np.bincount(situation, votes.weight).astype(float))
    matrices, held_out = np.tile(pooled.matrix, (len(names), 1, 1)), None
    notes = [f"{counted(len(names), kind)}: {listing(names, 5)}."]
    warnings = _spelt_alike(names)
    if len(names) > 1:
        model = fit_contexts(votes_of(votes), situation, len(names))
        matrices, held_out = model.matrices(), held_out_scores(model)
        pooled = replace(pooled, filled=None, warnings=_about(votes, list(votes.warnings)))
        used = model.pooled.evidence.dependence.components
        warnings += [
            f"no {kind} has more than one `group` of {name!r}. What was found holds for these "
            "groups, and need not hold for others."
            for name in model.votes.groupings
            if name not in used
        ]
        if model.contexts_differ:
            notes.append(
                f"each {kind}'s matrix is shrunk toward the pooled one. An arm's strength varies "
                f"among them by about {model.median[0]:.2g}, in log odds."
            )
            warnings += _unseen_arms(votes, situation, kind, names)
        else:
            warnings.append(
                f"the votes show no difference between the {kind}s, so each has the pooled matrix."
            )
    return replace(
        varying_preferences(kind, votes.arms, names, shares, matrices, features, held_out),
        filled=pooled.filled,
        notes=(*pooled.notes, *_about(votes, notes)),
        warnings=(*pooled.warnings, *_about(votes, warnings)),
    )


def _about(votes: VoteRows, remarks: list[str]) -> tuple[str, ...]:
    return tuple(f"{votes.label}: {remark}" for remark in remarks)


def _spelt_alike(names: tuple[str, ...]) -> list[str]:
    first = {name.casefold(): name for name in reversed(names)}
    return [
        f"{first[name.casefold()]!r} and {name!r} differ only in case, and are two contexts."
        for name in names
        if first[name.casefold()] != name
    ][:1]


def _weights(given: Any, names: tuple[str, ...], votes: Floats) -> Floats:
    if not isinstance(given, dict):
        return votes if given == "votes" else np.ones(len(names))
    for name in sorted(given.keys() - set(names)):
        raise KeyedError("weights", f"no vote is in {name!r}. {suggest(name, names)}")
    if missing := [name for name in names if name not in given]:
        raise KeyedError("weights", f"there is no weight for {listing(missing, 5)}. Give each one.")
    return np.array([given[name] for name in names], dtype=float)


def _unseen_arms(votes: VoteRows, situation: Ints, kind: str, names: tuple[str, ...]) -> list[str]:
    unseen = np.ones((len(names), len(votes.arms)), dtype=bool)
    unseen[situation, votes.first] = unseen[situation, votes.second] = False
    return [
        f"{votes.arms[arm]!r} has no vote in {kind} {names[index]!r}, and keeps its pooled "
        f"strength there. So it is for {unseen.sum():,} of {unseen.size:,} combinations."
        for index, arm in np.argwhere(unseen)[:1]
    ]
