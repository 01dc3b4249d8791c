"""`personaworlds study storage` on the simulated release."""

from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.storage.location import Location
from personaworlds.studies.outputs import require_room_for
from personaworlds.studies.storage import study
from personaworlds.studies.storage.fitting import LENGTH_OF_REQUESTS, fit_gates, length_gates
from personaworlds.studies.storage.gate_scores import gate_scores
from personaworlds.studies.storage.gates.chat_encoder import ChatEncoder
from personaworlds.studies.storage.user_chats import load_user_chats
from personaworlds.transforms.topics.embedder import Embedder
from tests import builds
from tests.corrupt import corrupted
from tests.fake_models import fake_server, says


def run(release, out, *flags, status=0):
    result = builds.run("study", "storage", release, "--out", out, "--set", "embedder=lexical", *flags)
    assert result.status == status, result.err
    require_room_for("storage", Location.of(out))  # The next run knows these files for its own.
    return result


@pytest.fixture(scope="module")
def ran(simulated_out, tmp_path_factory):
    """One run, with the users that it fitted on and the gates that it fitted."""
    seen = SimpleNamespace(out=tmp_path_factory.mktemp("storage"))

    def watched(train, embedder):
        seen.train, seen.gates = train, fit_gates(train, embedder)
        return seen.gates

    with mock.patch.object(study, "fit_gates", watched):
        run(simulated_out, seen.out, "--users", 12)
    return seen


@pytest.fixture(scope="module")
def held_out(simulated_out):
    return [
        user for split in ("validation", "test") for user in load_user_chats(open_release(simulated_out), split, None)
    ]


def figures(out, table, column, **where):
    return dict(pl.read_csv(out / f"{table}.csv").filter(**where).select("gate", column).rows())


def test_the_budget_binds_so_the_oracle_retains_more_than_no_gate(ran):
    retention = figures(ran.out, "retention", "retention", budget=10)
    assert (
        retention["oracle"] > retention["universal"] > figures(ran.out, "retention", "retention", budget=5)["universal"]
    )
    gain = figures(ran.out, "retention", "gain", budget=10)["oracle"]
    assert gain == pytest.approx(retention["oracle"] - retention["universal"], abs=2e-4)
    assert "Retention" in (ran.out / "plot.svg").read_text()


def test_the_online_gate_learns_something_that_holds_in_other_words(ran, held_out):
    stored = {"online": study._with_truth(study.decide(ran.gates["online"], held_out), held_out)}
    assert 0.1 < gate_scores(stored, against="online").filter(chats="all")["informedness"].item() < 0.9
    assert figures(ran.out, "gates", "f1", chats="all")["oracle"] == 1


def test_gates_are_fitted_on_train_users_alone(ran, simulated_out):
    splits = dict(open_release(simulated_out).polars("users").select("user_id", "split").rows())
    assert [splits[user.user_id] for user in ran.train] == ["train"] * 12


def test_no_gate_sees_the_future_or_the_truth(ran, held_out):
    user, other = held_out[:2]
    past = {chat["seq"] for chat in user.chats[:25]}
    other_future = [chat | {"seq": -1} for chat in other.chats if chat["ts"] > user.chats[24]["ts"]]
    altered = replace(user, chats=user.chats[:25] + other_future[:10], truth=None, facts=None)
    for name, new_gate in ran.gates.items():
        first, second = study.decide(new_gate, [altered, user])
        assert set() < first & past == second & past, name


def informedness(gates, users):
    stored = {name: study._with_truth(study.decide(gates[name], users), users) for name in gates if "length" in name}
    return gate_scores(stored, against="length").filter(pl.col("chats") != "first requests")


def padded(user):
    """Each chat that is worth keeping gets 300 more characters."""
    extra = [[{"speaker": "user", "text": "." * 300}] * worth for worth in user.truth["worth_keeping"]]
    chats = [chat | {"messages": chat["messages"] + more} for chat, more in zip(user.chats, extra, strict=True)]
    return replace(user, chats=chats)


def test_length_tells_little_on_all_chats_and_on_requests(ran, held_out):
    scores = informedness(ran.gates, [*ran.train, *held_out])
    assert set(scores["gate"]) == {"length", LENGTH_OF_REQUESTS} and set(scores["chats"]) == {"all", "requests"}
    assert scores["informedness"].max() < 0.4
    # The control can fail: it finds a leak that is planted.
    gates = length_gates(ChatEncoder(Embedder.lexical(), []), [padded(user) for user in ran.train[:2]])
    assert informedness(gates, [padded(user) for user in held_out[:2]])["informedness"].min() > 0.4


def test_chats_are_counted_from_the_shift(ran, simulated_out):
    shifts = dict(open_release(simulated_out).polars("memory_habits").drop_nulls().select("user_id", "to_ts").rows())
    assert 0 < sum(user.user_id in shifts for user in ran.train) < 12
    for user in ran.train:
        assert [chat["seq"] for chat in user.chats] == user.truth["seq"].to_list()
        if user.user_id in shifts:
            before, after = user.truth.filter(pl.col("since_shift").is_in([-1, 0]))["ts"]
            assert before < shifts[user.user_id] <= after
        else:
            assert user.truth["since_shift"].is_null().all()


@pytest.fixture(scope="module")
def short(simulated_out, tmp_path_factory):
    """Each user's first four chats, all worth keeping."""
    cut = """
        DELETE FROM chats WHERE (user_id, seq) IN
            (SELECT (user_id, seq) FROM chats QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY seq) > 4);
        UPDATE chats SET worth_keeping = true;
        DELETE FROM events WHERE (user_id, seq) NOT IN (SELECT (user_id, seq) FROM chats);
        DELETE FROM facts WHERE (user_id, seq) NOT IN (SELECT (user_id, seq) FROM chats);
    """
    return corrupted(simulated_out / "1.0.0", tmp_path_factory.mktemp("short") / "release", cut)


def test_a_model_adds_its_three_forms_and_can_keep_the_memory(short, tmp_path):
    def answer(request):
        verdict = {"summary": "s", "store": "note" in request.data, "notes": []}
        return says("no JSON" if len(server.received) == 1 else verdict)

    with fake_server(answer) as server:
        flags = "--users", 1, "--model", "m", "--base-url", server.url
        assert "1 invalid" in run(short, tmp_path, *flags, "--memory", "text-memory").err
        assert "needs --model" in run(short, tmp_path, "--base-url", server.url, status=2).err
        assert "budget is spent" in run(short, tmp_path, *flags, "--set", "model.max_calls=2", status=3).err
    informed = figures(tmp_path, "gates", "f1", chats="all")
    assert informed["structure (model)"] == informed["universal"] > informed["context (model)"] == 0
    assert any("most_notes" in request.data for request in server.received)


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ("DELETE FROM chats", (), "has no chats"),
        ("UPDATE users SET split = 'train'", (), "Nobody in the test split"),
        (None, ("--memory", "mem0"), "needs --model"),
    ],
)
def test_bad_input_is_named(short, tmp_path, change, flags, message):
    release = corrupted(short, tmp_path / "release", change) if change else short
    assert message in run(release, tmp_path / "out", *flags, status=2).err
