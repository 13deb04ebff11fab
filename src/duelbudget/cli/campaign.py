"""`duelbudget campaign`: a campaign for other languages, with JSON in and out."""

import argparse
import json
import shlex
import subprocess
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from duelbudget.campaign.records import Duel
from duelbudget.report.tables.formats import as_csv
from duelbudget.support.errors import InputError, suggest

if TYPE_CHECKING:
    from duelbudget.campaign.campaign import Campaign
    from duelbudget.report.recommendation import Recommendation

# Each is the method of its name, and takes that method's arguments as the keys of a JSON object.
ACTIONS = {
    "new": 'start a campaign: {"arms": ["a", "b"], "budget": 50, "max_cost": 1}',
    "run": 'have a program judge duels until the end: {"judge": "./judge.sh", "workers": 4}',
    "ask": 'get a duel, for a {"context": ...} if the campaign has them',
    "tell": 'record an outcome: {"id": 1, "winner": "a", "cost_x": 0.2, "cost_y": 0.1}',
    "add-vote": 'add a vote to a told duel: {"id": 1, "winner": "b", "voter": "Ada"}',
    "cancel": 'give up a duel: {"id": 1, "cost_x": 0.2}',
    "expire": 'give up the duels pending for so many seconds: {"older_than": 3600}',
    "status": "show the counts, the spend and what is left",
    "pending": "list the duels that await an outcome",
    "export": "print the told duels, as a study reads them",
    "recommend": "give the mix to use, from the votes so far",
    "policy-answer": "give the shares that the policy itself names",
    "report": 'write the page of its answer, beside the file or {"to": "page.html"}',
    "add-arm": 'add an arm: {"arm": "c"}',
    "retire-arm": 'give an arm no more duels: {"arm": "a"}',
    "add-context": 'add a context: {"context": "night", "features": [0, 1]}',
    "raise-budget": 'set new totals: {"budget": 80, "horizon": 200}',
    "change-goal": 'change what is sought: {"serving_budget": 0.1, "tolerance": 0.05}',
    "switch-policy": 'go on with another policy: {"policy": "dts"}',
    "backup": 'write a whole copy: {"to": "copy.db"}',
    "stream": 'answer each line of input, such as {"action": "ask"}, with a line',
}
WITHOUT_ARGUMENTS = ("status", "pending", "export", "policy-answer", "stream")
NOT_IN_A_STREAM = ("new", "export", "stream")
Answer = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, purpose in ACTIONS.items():
        action = actions.add_parser(name, help=purpose, description=purpose)
        action.add_argument("file", help="the campaign's file")
        if name == "export":
            action.add_argument("--all", action="store_true", help="every duel, with its state")
            action.add_argument("--format", choices=["json", "csv"], default="json")
        elif name not in WITHOUT_ARGUMENTS:
            optional = name in ("ask", "recommend", "report")
            action.add_argument(
                "json",
                nargs="?",
                default="{}" if optional else "-",
                help="a JSON object, or - for standard input" + ("" if optional else " (default)"),
            )


def run(options: argparse.Namespace) -> None:
    """Print the answer. On a fault, print {"error": ...} and raise it."""
    from duelbudget.campaign.campaign import Campaign
    from duelbudget.campaign.inputs import call

    action = options.action
    try:
        written = getattr(options, "json", "{}")
        if written == "-" and sys.stdin.isatty():
            raise InputError(f"give a JSON object, to {ACTIONS[action]}")
        given = _object(sys.stdin.buffer.read() if written == "-" else written)
        if action == "new":
            create = partial(Campaign.create, options.file, one_off=True)
            return _print(_with_warnings(lambda: asdict(call(create, given, action).status())))
        with Campaign.open(options.file, one_off=action not in ("stream", "run")) as campaign:
            if action == "stream":
                _stream(campaign)
            elif action == "export":
                _export(campaign, options.all, options.format)
            else:
                _print(_with_warnings(partial(_act, campaign, action, given)))
    except (InputError, OSError) as error:
        _print({"error": str(error)})
        raise


def _act(campaign: "Campaign", action: str, given: Answer) -> Answer:
    from duelbudget.campaign.inputs import call

    if action == "run" and "judge" in given:
        given = given | {"judge": partial(_judge, _command(given["judge"]))}
    result = call(getattr(campaign, action.replace("-", "_")), given, action)
    match action:
        case "ask" if result is None:
            status = campaign.status()
            why = {key: getattr(status, key) for key in ("state", "reason", "settled")}
            return {"id": None, **why}
        case "ask":
            return _duel(result)
        case "tell" | "add-vote" | "cancel":
            return {"id": given["id"], "repeated": not result}
        case "expire" | "pending":
            return {"duels": [_duel(duel) for duel in result]}
        case "recommend":
            return _advice(result)
        case "policy-answer":
            return {"mix": result}
        case "report":
            return {"page": str(result)}
        case _:
            return asdict(campaign.status())


def _command(given: Any) -> list[str]:
    """A program and its arguments, as a list or as a shell would split them."""
    from duelbudget.campaign.inputs import Location, checked

    with suppress(ValueError):  # a quote is not closed, or a word is no text
        words = shlex.split(given) if isinstance(given, str) else given
        if isinstance(words, list) and words:
            return [checked(Location, word, "judge") for word in words]
    raise InputError(f'`judge` must be a command, such as "./judge.sh", not {given!r:.60}.')


def _judge(command: list[str], duel: Duel) -> Answer:
    """In a session of its own, so that Ctrl-C lets a call that is paid for finish."""
    line = json.dumps(_duel(duel)).encode() + b"\n"
    done = subprocess.run(command, input=line, stdout=subprocess.PIPE, start_new_session=True)
    try:
        if done.returncode:
            raise InputError(f"it ended with status {done.returncode}.")
        return _object(done.stdout)
    except InputError as error:
        raise InputError(f"the judge gave no outcome for duel {duel.id}: {error}") from None


def _stream(campaign: "Campaign") -> None:
    actions = [name for name in ACTIONS if name not in NOT_IN_A_STREAM]
    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            given = _object(line)
            if (action := given.pop("action", "")) not in actions:
                advice = suggest(str(action), actions)
                raise InputError(f"unknown `action` {action!r:.60}. {advice}")
            _print(_with_warnings(partial(_act, campaign, action, given)))
        except (InputError, OSError) as error:
            _print({"error": str(error)})


def _export(campaign: "Campaign", everything: bool, form: str) -> None:
    columns, rows = campaign._table(everything)
    if form == "csv":
        sys.stdout.buffer.write(as_csv(columns, rows).encode())  # UTF-8, whatever the locale
    else:
        _print([dict(zip(columns, row, strict=True)) for row in rows])


def _object(written: str | bytes) -> Answer:
    try:
        given = json.loads(written, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the input is not valid JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InputError(f"the input must be one JSON object, in braces, not {given!r:.60}.")
    return given


def _without_repeats(pairs: list[tuple[str, Any]]) -> Answer:
    found: Answer = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"it has the key {key!r} twice")
        found[key] = value
    return found


def _with_warnings(action: Callable[[], Answer]) -> Answer:
    """Whatever a user's policy prints goes to standard error, and leaves the JSON whole."""
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("always", UserWarning)
        answer = action()
    messages = [*answer.pop("warnings", ()), *(str(each.message) for each in caught)]
    return answer | {"warnings": messages} if messages else answer


def _duel(duel: Duel) -> Answer:
    return asdict(duel) | {"needs_vote": duel.needs_vote}


def _advice(found: "Recommendation") -> Answer:
    keys = "mix", "score", "score_low", "score_high", "best_arm", "settled", "votes_to_settle"
    answer = {key: getattr(found, key) for key in (*keys, "cost_to_settle", "summary")}
    answer["arms"] = json.loads(found.arms.to_json(orient="records"))  # NaN becomes null
    if found.contexts:
        answer["contexts"] = {name: own.mix for name, own in found.contexts.items()}
    return answer | {"notes": found.notes, "warnings": found.warnings}


def _print(answer: Any) -> None:
    print(json.dumps(answer), flush=True)
