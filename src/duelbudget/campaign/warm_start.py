"""Reading the votes and costs from before a campaign, as a study reads them."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from duelbudget.campaign import inputs
from duelbudget.campaign.duel_log import DuelLog
from duelbudget.campaign.events import EarlierData
from duelbudget.engine.algorithms import Algorithm
from duelbudget.readers.costs import read_costs
from duelbudget.readers.options import CostFile, FileOptions, PreferenceFile
from duelbudget.readers.preferences import read_vote_rows
from duelbudget.readers.rows import TableSource
from duelbudget.readers.tabular.column import Labelled
from duelbudget.sources.fetch import ensure_file
from duelbudget.support.errors import InputError, listing, suggest

Options = TypeVar("Options", bound=FileOptions)
Cost = tuple[str, str | None, list[float]]  # as in EarlierData


def record_earlier_data(log: DuelLog, votes: Any, costs: Any, algorithm: Algorithm) -> None:
    """From the arguments `earlier_votes` and `earlier_costs`."""
    found = EarlierData() if votes is None else _read_votes(votes, log)
    with inputs.explained("earlier_costs"):
        costs = costs if hasattr(costs, "columns") else inputs.plain(costs)
    if isinstance(costs, dict) and ("file" in log.settings.arms or "file" not in costs):
        found.costs += _costs_by_arm(costs, log)
    elif costs is not None:
        found.costs += _read_costs(costs, log)
    log.record(found)
    most = np.array(log.settings.max_cost)
    if dear := sum((most < cost).any() for _, _, cost in found.costs):
        log.warnings.append(
            f"{dear:,} of {len(found.costs):,} earlier costs are above `max_cost`. A duel that "
            "costs as much could take the spend past the budget."
        )
    strays = sum(context not in log.contexts for _, _, context, *_ in found.votes)
    if (found.votes or found.costs) and not hasattr(algorithm.code, "warm_start"):
        log.warnings.append(
            f"{algorithm.name} has no `warm_start`, so only `recommend` uses the earlier votes "
            "and costs."
        )
    elif log.contexts and strays:
        user = f"{algorithm.name} and `recommend`" if algorithm.contextual else "`recommend`"
        log.warnings.append(
            f"{strays:,} earlier votes are in none of the contexts, so are lost on {user}. "
            "Name their column with `context`."
        )


def _read_votes(given: Any, log: DuelLog) -> EarlierData:
    rows = read_vote_rows(*_table(given, "earlier_votes", PreferenceFile, {}))
    votes, names = rows.individual, np.array(rows.arms, dtype=object)
    known = np.isin(names, log.settings.arms)
    usable = known[votes.first] & known[votes.second]
    strangers = listing(names[~known], 5)
    if not usable.any():
        raise InputError(
            f"no vote of {rows.label} is between two of the campaign's arms. It names {strangers}. "
            "Match the names with `rename`."
        )
    log.warnings += rows.warnings
    if not usable.all():
        log.warnings.append(
            f"{(~usable).sum():,} of {len(usable):,} earlier votes name something that is not an "
            f"arm ({strangers}). They teach nothing unless it is added."
        )
    x, y = names[votes.first], names[votes.second]
    contexts, groups = (_texts(each, len(usable)) for each in (rows.situation, rows.group))
    named = next(iter(votes.groupings)) if rows.group else None  # `groups` stands for this one
    return EarlierData(
        votes=list(
            zip(x, y, contexts, votes.share.tolist(), votes.weight.tolist(), groups, strict=True)
        ),
        sides_as_shown=votes.sides_as_shown,
        cast=None if votes.cast is None else votes.cast.tolist(),
        groupings={n: codes.tolist() for n, codes in votes.groupings.items() if n != named},
        candidates={name: codes.tolist() for name, codes in votes.candidates.items()},
    )


def _texts(column: Labelled | None, rows: int) -> list[str | None]:
    """Each row's text, or None where it has none."""
    return [column.labels[code] or None for code in column.codes] if column else [None] * rows


def _costs_by_arm(given: dict[str, Any], log: DuelLog) -> Iterator[Cost]:
    for arm, cost in given.items():
        if arm not in (arms := log.settings.arms):
            raise InputError(f"`earlier_costs`: no arm {arm!r}. {suggest(str(arm), arms)}")
        yield arm, None, log.settings.amount(cost, f"earlier_costs.{arm}")


def _read_costs(given: Any, log: DuelLog) -> Iterator[Cost]:
    arms, resources = log.settings.arms, log.settings.resources
    names_columns = isinstance(given, Mapping) and given.keys() & {"columns", "pairs", "sum_of"}
    by_name = {"columns": resources} if len(resources) > 1 and not names_columns else {}
    source, options = _table(given, "earlier_costs", CostFile, by_name)
    if options.resources != len(resources):
        raise InputError(
            f"`earlier_costs` gives {options.resources} cost(s) a play. Give one for each of "
            f"{listing(resources)}."
        )
    table = read_costs(source, options, tuple(arms), every_arm=False)
    log.warnings += table.warnings
    named_alike = set(table.resources) == set(resources)
    order = [table.resources.index(name) for name in resources] if named_alike else slice(None)
    for slot in (table.x, table.y or []):
        for arm, rows in enumerate(slot):
            for row, cost in enumerate(rows[:, order].tolist()):
                context = table.contexts[table.context_codes[arm][row]] if table.contexts else None
                yield arms[arm], context, cost


def _table(
    given: Any, key: str, model: type[Options], defaults: dict[str, Any]
) -> tuple[TableSource, Options]:
    """A path or a DataFrame, alone or as the `file` among a study's keys for it."""
    keys = defaults | (dict(given) if isinstance(given, Mapping) else {"file": given})
    source = keys.get("file")
    is_path = isinstance(source, str | os.PathLike)
    if not is_path and not hasattr(source, "columns"):
        raise InputError(f"`{key}` must be a path or a DataFrame, or hold one as its `file`.")
    with inputs.explained(key):
        options = model.model_validate(keys | {"file": str(source) if is_path else key})
    if is_path:
        ensure_file(Path(options.file), options.url, options.sha256)
    return Path(options.file) if is_path else keys["file"], options
