"""A campaign's duels as a table."""

from datetime import UTC, datetime
from itertools import compress
from typing import Any

from duelbudget.campaign.duel_log import DuelLog

Table = tuple[list[str], list[list[Any]]]  # the columns' names, and the rows


def duel_table(log: DuelLog, everything: bool) -> Table:
    """A row for each vote, as the vote reader takes them, or one for each duel of any state."""
    resources, duels = log.settings.resources, log.duels.values()
    suffixes = [""] if len(resources) == 1 else [f"_{name}" for name in resources]
    costs = [f"cost_{side}{suffix}" for side in "xy" for suffix in suffixes]
    columns = ["id", "x", "y", "winner", *costs, "context", "group"]
    rows, unpaid = [], [None] * len(costs)
    for duel in duels:
        start, labels = (duel.id, duel.x, duel.y), (duel.context, duel.group)
        spent = [*duel.cost_x, *duel.cost_y] or unpaid
        if everything:
            times = _time(duel.asked_at), duel.closed_at and _time(duel.closed_at)
            about = duel.state, duel.chance_x, duel.chance_y, *times, duel.key, len(duel.votes)
            fee = duel.fee or [0.0] * len(resources)
            rows.append([*start, duel.winner(duel.won), *spent, *labels, *about, *fee])
        else:
            for number, (won, voter) in enumerate(duel.votes, 1):  # the arms are paid once
                paid = spent if number == 1 else unpaid
                rows.append([*start, duel.winner(won), *paid, *labels, number, voter])
    if everything:
        fees = [f"fee{suffix}" for suffix in suffixes]
        columns += "state", "chance_x", "chance_y", "asked_at", "closed_at", "key", "votes", *fees
        used = dict.fromkeys(fees, any(any(duel.fee) for duel in duels))
    else:
        columns += "vote", "voter"
        optional = "context", "group", "voter"
        used = {name: any(row[columns.index(name)] for row in rows) for name in optional}
        used["context"] = bool(log.contexts)
    used |= dict.fromkeys(["vote", "votes"], log.several_votes)
    kept = [used.get(name, True) for name in columns]
    return list(compress(columns, kept)), [list(compress(row, kept)) for row in rows]


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
