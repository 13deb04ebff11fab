"""A campaign's report."""

import html
from pathlib import Path

import pytest
from campaigns import COSTS, new_purse, play

from duelbudget.campaign import page

pytestmark = [pytest.mark.usefixtures("unsynced"), pytest.mark.filterwarnings("error")]


def test_it_shows_the_answer_and_how_it_came(tmp_path, monkeypatch):
    moments, draw = [], page.draw_history
    monkeypatch.setattr(page, "draw_history", lambda *args: moments.extend(args[0]) or draw(*args))
    campaign = new_purse(tmp_path, "<shop>.db", fee=0.25, tolerance=0.1)
    duels = play(campaign, 10_000)
    text = campaign.report().read_text()
    assert "<shop>" not in text and (tmp_path / "<shop>.html").exists()
    assert all(sentence in html.unescape(text) for sentence in campaign.recommend().summary)
    assert (text.count("<img"), "every arm" in text, "ask next" in text) == (2, True, False)
    assert 'class="sideways"' not in text  # so it fits a phone
    assert (len(moments), moments[-1].duels) == (12, len(duels))
    for moment in moments:
        paid = sum(COSTS[duel.x] + COSTS[duel.y] + 0.25 for duel in duels[: moment.duels])
        assert moment.spent == {"cost": paid}
    assert (moments[0].settled, moments[-1].settled) == (False, True)
    assert moments[-1].chances["ant"] > 0.5


def test_it_can_be_written_at_any_time(tmp_path):
    terms = {"budget": {"$ and $": 50, "ms": 900}, "arms": ["$a$", "_b", "c"]}
    campaign, to = new_purse(tmp_path, contexts=["day", "night"], **terms), tmp_path / "new/p.html"
    assert "no answer yet" in campaign.report(to).read_text()
    campaign.tell(campaign.ask("day").id, None, [0.5, 0.5], 0)
    text = campaign.report(to).read_text()
    assert "not settled" in text and "1 told duel" in text and "ask next" in text


def test_it_goes_beside_the_campaign_after_a_change_of_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    campaign = new_purse(Path("here"))
    assert campaign.report() == Path("here/c.html")
    monkeypatch.chdir("here")
    assert campaign.report() == tmp_path / "here/c.html"
