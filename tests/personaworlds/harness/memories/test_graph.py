import pytest

from personaworlds.harness.memories.graph.memory import FlatMemory, GraphMemory, search_flat, search_without_edges
from personaworlds.harness.memories.graph.nodes import STATE_TIMEOUT, EdgeKind, Node, NodeKind, add_edge, validity, walk
from personaworlds.harness.memories.graph.subjects import SubjectIndex
from tests.evaluations import event

PASTA = "#pasta #ravioli"
LIKES = "Likes #pasta #ravioli, since 2026-04-01"
DISLIKES = "Dislikes #pasta #ravioli, since 2026-04-06"
SIGNALS = {"+": "implicit_positive", "-": "implicit_negative"}


def days(signs, text=PASTA, start=0):
    """A session a day, each with one item."""
    return [event(n, text, day=n, session=n, signal=SIGNALS[sign]) for n, sign in enumerate(signs, start)]


def filled(events, make=GraphMemory):
    memory = make()
    for one in events:
        memory.add(one)
    return memory


def texts(entries, *openings):
    return [entry.text for entry in entries if entry.text.startswith(openings or "")]


def traits(events):
    return texts(filled(events).snapshot(), "Likes #pasta", "Dislikes #pasta")


def graph(edges):
    """Nodes named by a letter, from lines such as `a support b`."""
    nodes = {name: Node(NodeKind.STATE, name, (0,)) for edge in edges for name in edge.split()[::2]}
    for evidence, edge, target in map(str.split, edges):
        add_edge(nodes[evidence], EdgeKind(edge), nodes[target])
    return nodes


def reached(seed):
    return {node.text: hops for node, hops in walk(seed).items()}


def test_validity_is_supports_over_supports_and_contradictions():
    nodes = graph(["a support t", "b support t", "c support t", "d contradict t", "e source t", "o shift t"])
    add_edge(nodes["t"], EdgeKind.CONTRADICT, nodes["o"])
    assert validity(nodes["t"]) == 3 / 4
    assert validity(nodes["o"]) == 0
    assert validity(nodes["a"]) == 0.5


def test_the_walk_follows_support_either_way_for_two_hops():
    nodes = graph(["e source p", "p support t", "q support t", "f source q"])
    assert reached(nodes["t"]) == {"t": 0, "p": 1, "q": 1, "e": 2, "f": 2}
    assert reached(nodes["e"]) == {"e": 0, "p": 1, "t": 2}


@pytest.mark.parametrize("edge", ["c contradict t", "t contradict c", "t shift c"])
def test_the_walk_shows_a_contradiction_and_stops_there(edge):
    nodes = graph([edge, "x support c", "p support t", "e source p"])
    assert reached(nodes["t"]) == {"t": 0, "c": 1, "p": 1, "e": 2}


def test_what_supports_a_seed_is_expanded_even_if_it_was_first_reached_as_a_contradiction():
    nodes = graph(["c contradict t", "t support c", "x source c"])
    assert reached(nodes["t"]) == {"t": 0, "c": 1, "x": 2}


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ("++++", []),
        # Five episodes and their state.
        ("+++++", [f"{LIKES} (6 for, 0 against)"]),
        ("+++++--", [f"{LIKES} (6 for, 2 against)"]),
        # The third skip in a row makes a state, which is a fourth contradiction and still stands.
        ("+++++---", [f"{LIKES} (6 for, 4 against) [challenged]"]),
        ("+++++---+++", [f"{LIKES} (10 for, 4 against)"]),
        # No state is against it, but 8 of 14 is under 0.6.
        ("+++++--+--+--", [f"{LIKES} (8 for, 6 against) [challenged]"]),
        ("+++++-----", [f"{LIKES} (6 for, 6 against) [replaced]", f"{DISLIKES} (6 for, 0 against)"]),
        ("+-+-+-+-+-+", []),
    ],
)
def test_a_trait_is_made_challenged_and_replaced(signs, expected):
    assert traits(days(signs)) == expected


def test_a_binge_on_two_days_is_a_state_and_no_trait():
    binge = [event(n, PASTA, day=n // 4, session=n // 2, signal=SIGNALS["+"]) for n in range(8)]
    binge += [event(n, PASTA, day=1, session=n, signal=SIGNALS["+"]) for n in (8, 9)]
    found = filled(binge).snapshot()
    assert texts(found, "Likes", "Was") == ["Was into #pasta #ravioli, 2026-04-01 to 2026-04-02 (6 for, 0 against)"]
    assert next(entry.seqs for entry in found if entry.text.startswith("Took up 2 of 2")) == (0, 1)


@pytest.mark.parametrize(("others", "faded"), [(STATE_TIMEOUT - 2, False), (STATE_TIMEOUT - 1, True)])
def test_a_state_expires_and_its_trait_fades_as_other_signals_go_by(others, faded):
    found = filled(days("+++++") + days("+" * others, "#chess #rook", start=5)).search("pasta", 9)
    assert texts(found, "Likes") == [f"{LIKES} (6 for, 0 against)" + " [faded]" * faded]
    assert len(texts(found, "Was")) == (not faded)


def test_a_refusal_challenges_a_trait_until_a_later_directive_replaces_it():
    refusals = [event(n, day=n, session=n, said="Please stop bringing up pasta.") for n in (5, 6)]
    more = event(7, PASTA, day=7, session=7, said="@ai more like this", platform="threads")
    assert traits(days("+++++") + refusals) == [f"{LIKES} (6 for, 2 against) [challenged]"]
    assert traits([*days("+++++"), *refusals, more]) == [f"{LIKES} (7 for, 2 against)"]


def test_retrieval_ranks_by_half_relevance_and_half_validity():
    memory = filled(days("+++++-----"))
    # All are as relevant. Validity is 1 for the first three, and a half for the old trait and for the episodes.
    assert texts(memory.search("pasta", 5)) == [
        f"{DISLIKES} (6 for, 0 against)",
        "Was off #pasta #ravioli, 2026-04-06 to 2026-04-10 (5 for, 0 against)",
        "Was into #pasta #ravioli, 2026-04-01 to 2026-04-05 (5 for, 0 against) [replaced]",
        f"{LIKES} (6 for, 6 against) [replaced]",
        "Took up 0 of 1 on #pasta #ravioli, 2026-04-10",
    ]
    assert texts(search_without_edges(memory, "pasta", 2)) == [DISLIKES, LIKES]
    assert memory.search("chess", 5) == []


def test_the_walk_leads_from_a_word_in_one_event_to_its_trait():
    memory = filled(days("++++") + days("+", f"{PASTA} from Bologna", start=4))
    # The event has 1/2 + 1/4. Two hops on, the trait and the state have 0.49/2 + 1/2. The episode has 0.7/2 + 1/4.
    assert [text.split()[0] for text in texts(memory.search("Bologna", 9))] == ["#4", "Likes", "Was", "Took"]
    assert [entry.seqs for entry in search_without_edges(memory, "Bologna", 9)] == [(4,)]


def test_a_flat_profile_is_overwritten_and_shows_no_doubt():
    challenged = filled(days("+++++---"), FlatMemory)
    assert texts(challenged.snapshot()) == texts(challenged.search("ravioli", 9)) == [LIKES]
    assert search_flat(challenged, "ravioli", 9, pruned=True) == []
    assert texts(filled(days("+++++-----"), FlatMemory).snapshot()) == [DISLIKES]


def test_eviction_takes_the_oldest_events_and_what_rested_on_them():
    memory = filled(days("+++++"))
    memory.evict(keep=12)  # Five events, five episodes, a state and a trait.
    assert len(memory.snapshot()) == 12
    memory.evict(keep=11)  # With the first event go its episode and the trait.
    assert [entry.seqs for entry in memory.snapshot()] == [*((n,) for n in (1, 1, 2, 2, 3, 3, 4, 4)), (1, 2, 3, 4)]
    assert all(0 not in entry.seqs for entry in memory.search("pasta", 20))
    memory.evict(keep=0)
    assert memory.snapshot() == memory.search("pasta", 20) == []


def test_a_flat_profile_evicts_the_line_longest_without_support():
    memory = filled(days("+++++") + days("++++++", "#chess #rook", start=5), FlatMemory)
    memory.evict(keep=1)
    assert (
        texts(memory.snapshot()) == texts(memory.search("pasta chess", 1)) == ["Likes #chess #rook, since 2026-04-06"]
    )
    memory.add(*days("+", start=11))
    assert texts(memory.search("pasta", 1)) == [LIKES]


def test_searching_changes_nothing_that_is_remembered():
    events = days("++-++") + days("+++++", "#chess #rook", start=5) + days("---+", f"{PASTA} #chess", start=10)
    searched = GraphMemory()
    for one in events:
        searched.add(one)
        searched.search("pasta chess", 5)
    assert searched.snapshot() == filled(events).snapshot()


def test_a_subject_leaves_out_tags_that_are_everywhere_or_seen_once():
    pairs = [("pasta", "ravioli"), ("chess", "rook"), ("nailart", "manicure"), ("kayak", "canoe")]
    subjects = SubjectIndex([(*tags, "fyp") for tags in pairs] + pairs * 2 + [("pasta", "ravioli", "typo")])
    assert subjects.of(["fyp", "ravioli", "pasta", "rook"]) == ("pasta", "ravioli")
    assert subjects.of(["fyp", "rook"]) is None
    assert subjects.matching({"fyp", "typo", "nailart"}) == {("nailart", "manicure"): 1}
