"""However a campaign's file is damaged, each call gives the right answer or names the damage."""

import warnings
from itertools import product

import numpy as np
import pytest
from campaigns import answer, new_campaign, play
from problems import ROOT

from duelbudget import Campaign, InputError
from duelbudget.campaign import recommendation

pytestmark = pytest.mark.usefixtures("unsynced", "clock")
OLD = ROOT / "tests/fixtures/campaigns-811b488"


def backed_up(campaign, folder):
    (folder / "backup.db").unlink(missing_ok=True)
    campaign.backup(folder / "backup.db")
    return Campaign.open(folder / "backup.db")._table(everything=True)


CALLS = {
    "status": lambda campaign, _: campaign.status(),
    "export": lambda campaign, _: campaign._table(everything=True),
    "recommend": lambda campaign, _: campaign.recommend(),
    "backup": backed_up,
    "ask": lambda campaign, _: campaign.ask(),
    "tell": lambda campaign, _: answer(campaign, campaign.pending()[0]),
    "reopen": lambda _, folder: Campaign.open(folder / "hurt.db")._table(everything=True),
}


def zeroed(whole):
    return [whole[:at] + bytes(512) + whole[at + 512 :] for at in range(0, len(whole), 512)]


def flipped(whole):
    """Each byte of SQLite's header, and some of the others that hold anything."""
    rng = np.random.default_rng(0)
    for at in [*range(100), *rng.choice(np.flatnonzero(list(whole)), 200)]:
        yield whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :]


def cut(whole):
    return [whole[:at] for at in [*range(0, len(whole), 512), 1, 99, len(whole) - 1]]


@pytest.fixture(autouse=True)
def inputs_for_advice(monkeypatch):
    """The recommendation follows from its inputs, which are far quicker to compare."""

    def inputs(evidence, budget_per_round):
        votes, costs = evidence._votes, evidence._costs
        return np.concatenate(
            [votes.first, votes.second, votes.share, *costs.observations]
        ).tolist()

    monkeypatch.setattr(recommendation.Evidence, "recommend", inputs)


def answers(folder, data, calls=tuple(CALLS)):
    """What the calls give in turn on a file of these bytes, up to any that names the damage."""
    (folder / "hurt.db").write_bytes(data)
    found = []
    try:
        with warnings.catch_warnings(action="ignore"), Campaign.open(folder / "hurt.db") as opened:
            found.extend(CALLS[name](opened, folder) for name in calls)
    except InputError as error:
        assert str(error).startswith(f"{folder / 'hurt.db'}: ")
        assert "damaged" in str(error)
    return found


@pytest.mark.parametrize("harm", [zeroed, flipped, cut])
def test_damage_is_named(tmp_path, harm):
    with new_campaign(tmp_path, policy="dexp3") as campaign:
        play(campaign, 40, pending=2)
        campaign.ask()
    whole = (tmp_path / "c.db").read_bytes()
    right, refused = answers(tmp_path, whole), 0
    assert len(right) == len(CALLS)
    for data in harm(whole):
        found = answers(tmp_path, data)
        assert found == right[: len(found)]
        refused += len(found) < len(right)
    assert refused > 20


@pytest.mark.parametrize("harm", [zeroed, cut])
def test_damage_to_a_file_of_format_1_is_named_and_the_file_left_alone(tmp_path, harm):
    whole, calls = (OLD / "closed.db").read_bytes(), ("status", "export", "recommend")
    right = answers(tmp_path, whole, calls)
    assert len(right) == len(calls)
    for data in harm(whole):
        found = answers(tmp_path, data, calls)
        assert found == right or (not found and (tmp_path / "hurt.db").read_bytes() == data)


def test_a_file_with_any_part_of_a_commit_is_right_or_refused(tmp_path):
    """As a power cut leaves it, or a copy during a write, and without its rollback journal."""
    campaign, path, calls = new_campaign(tmp_path), tmp_path / "c.db", ("status", "export")
    play(campaign, 10)
    before = after = b""
    while len(before) == len(after):  # until a commit adds a page
        before = path.read_bytes()
        campaign.ask()
        after = path.read_bytes()
    pages = [{before[at : at + 4096], after[at : at + 4096]} for at in range(0, len(after), 4096)]
    right = [answers(tmp_path, data, calls) for data in (before, after)]
    mixed = [answers(tmp_path, b"".join(mix), calls) for mix in product(*pages)]
    assert all(found in (*right, []) for found in mixed)
    assert len(mixed) >= 8 and [] in mixed and [] not in right
