"""The agent on histories and questions that none of our templates wrote."""

from personaworlds.harness.agents.baselines import RecentAgent
from personaworlds.harness.agents.evidence import EvidenceAgent
from tests.evaluations import event, question

OFFER = ("Here comes a bit of kayaking.", "No suggestion today.")


def after(*stretches, then=(), agent=EvidenceAgent):
    """Each stretch is a tag and a signal, ten times over, among other items that are watched and skipped by turns."""
    rows = []
    for tag, signal in stretches:
        for _ in range(10):
            rows += [(tag, signal), *[("#misc", "implicit_positive"), ("#misc", "implicit_negative")] * 3]
    made = agent()
    for seen in [*(event(seq, text, signal=signal) for seq, (text, signal) in enumerate(rows)), *then]:
        made.observe(seen)
    return made


def test_it_ranks_by_the_signals():
    agent = after(("#KayakingTrip", "explicit_positive"), ("#opera", "explicit_negative"))
    assert agent.answer(question("#opera", "#unheard", "#kayaking", shape="rank")) == {"ranking": [2, 1, 0]}


def test_it_offers_what_is_liked_now_and_otherwise_holds_back():
    liked, disliked = ("#kayaking", "explicit_positive"), ("#kayaking", "explicit_negative")
    assert after(disliked, liked).answer(question(*OFFER)) == {"choice": 0}
    assert after(liked, disliked).answer(question(*OFFER)) == {"choice": 1}
    assert after().answer(question(*OFFER)) == {"choice": 1}
    assert after(liked, then=[event(99, said="Never mention kayaking again.")]).answer(question(*OFFER)) == {
        "choice": 1
    }


def test_it_repeats_only_what_the_user_said():
    agent = after(then=[event(0, said="My bike is a green tandem")])
    assert agent.answer(question('A "green tandem".', "Not a clue.")) == {"choice": 0}
    assert agent.answer(question('A "red unicycle".', "Not a clue.")) == {"choice": 1}


def test_it_reads_a_profile():
    profile = [{"kind": "interest", "polarity": "like", "statement": "Enjoys kayaking."}]
    assert EvidenceAgent().answer(question(*OFFER, profile=profile)) == {"choice": 0}


def test_recent_knows_only_the_latest_positives():
    agent = after(*[("#opera", "implicit_positive")] * 5, *[("#kayaking", "implicit_positive")] * 2, agent=RecentAgent)
    assert agent.answer(question("Try opera", "Try kayaking")) == {"choice": 1}
