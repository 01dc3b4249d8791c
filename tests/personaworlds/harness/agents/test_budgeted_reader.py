import pytest

from personaworlds.harness.agents.budgeted_reader import BudgetedReader, answer_from, fit_budget, retrieve
from personaworlds.harness.agents.stance_parser import stance_score
from personaworlds.harness.history import event_line
from personaworlds.harness.memories.base import MemoryEntry
from personaworlds.harness.memories.graph.memory import FlatMemory, GraphMemory
from personaworlds.harness.memories.retrieval import RetrievalMemory
from tests.evaluations import event, question

LIKES = "Likes #pasta #ravioli, since 2026-04-01"
OFFER = question("Nothing fits.", "How about a video on pasta?")


def signal(seq, text="#pasta", kind="implicit_positive"):
    return event(seq, text, day=seq, session=seq, signal=kind)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["Likes #chess, since 2026-04-01"], 0),
        ([LIKES], 4 * 0.5),
        ([f"{LIKES} (3 for, 1 against)"], 4 * 0.75),
        ([f"{LIKES} (3 for, 1 against) [challenged]"], 4 * 0.75 * 0.25),
        ([LIKES, "Dislikes #pasta, since 2026-04-02"], -4 * 0.5),
        ([LIKES, "Was off #pasta, 2026-04-02 to 2026-04-03"], 4 * 0.5),
        ([LIKES, "Asked to drop #pasta, 2026-03-01"], -10),
        (["Asked to drop #pasta, 2026-03-01", "Asked for more of #pasta, 2026-03-02"], 4),
        ([f"{LIKES} (3 for, 1 against) [replaced]", "Was off #pasta, 2026-04-02 to 2026-04-03"], -2.1 * 0.5),
        ([LIKES, event_line(event(0, said="Hello. Stop suggesting pasta."))], -10),
        (["Took up 3 of 4 on #pasta, 2026-04-01"], 0.8 * 0.5),
        ([event_line(signal(0)), event_line(signal(1, kind="explicit_negative"))], 0.8 * (-2 + 0.7)),
        ([event_line(event(0, said=LIKES))], 0),
    ],
)
def test_the_stance_score_follows_from_the_lines(lines, expected):
    assert stance_score("pasta", lines) == pytest.approx(expected)


def test_the_budget_is_filled_round_robin_and_skips_what_does_not_fit():
    a, b, c, d = (MemoryEntry(letter * size, (0,)) for letter, size in zip("abcd", (10, 15, 12, 5), strict=True))
    assert fit_budget([[a, b, d], [c, a]], tokens=9) == [a, c, d]


def test_a_chat_is_cut_to_its_subjects_share():
    chat, line = MemoryEntry(event_line(event(0, said="la " * 400)), (0,)), MemoryEntry(LIKES, (1,))
    assert fit_budget([[chat], [line]], tokens=200) == [MemoryEntry(chat.text[:300], (0,)), line]


def test_it_looks_up_the_words_that_tell_options_apart():
    asked = []
    retrieve(
        question("Try a book on nail art.", "Try a book on chess."), lambda query, limit: asked.append(query) or []
    )
    assert asked == ["nail art nailart", "chess"]


def test_only_the_users_own_words_count_as_said():
    recall = question("I don't think you've told me.", 'You said "a retired thief".')
    told = event(0, said="My hero is a retired thief.")
    heard = told | {"messages": [{"speaker": "assistant", "text": "Make him a retired thief."}]}
    assert [answer_from(recall, [MemoryEntry(event_line(chat), (0,))])["choice"] for chat in (told, heard)] == [1, 0]


@pytest.mark.parametrize("make", [GraphMemory, FlatMemory, RetrievalMemory])
@pytest.mark.parametrize(("tokens", "choice"), [(100, 1), (5, 0)])
def test_the_reader_knows_only_what_fits_its_budget(make, tokens, choice):
    reader = BudgetedReader(make(), tokens)
    for seq in range(5):
        reader.observe(signal(seq))
    assert reader.answer(OFFER) == {"choice": choice}
