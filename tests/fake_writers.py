"""A fake model that fills in the writers' forms validly, in words that a test can tell from the built-in ones."""

from contextlib import contextmanager

from personaworlds.models.client import Model
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.transforms.writing.llm.forms import SlotFiller
from tests.fake_models import MemoryCache, fake_server, says


def sound_answers(request):
    data, keys = request.data, request.schema["schema"]["properties"]
    if "label" in data:
        return {"name": f"vintage {data['label'].removeprefix('the ')}"[:40]}
    if "name" in data:
        return {key: _phrase(key, data["name"]) for key in keys}
    lines = data.get("claims") or [line for passage in data["passages"] for line in passage["lines"]]
    return {key: key != "claim_1_fits" for key in keys} | {line["key"]: f"Well, {line['draft']}" for line in lines}


def _phrase(key, name):
    return f"Phrase {key} on {name}{', no thanks' if key.startswith(('less', 'dislike')) else ''}."


def sound(request):
    return says(sound_answers(request))


def using(url, **settings):
    """The command line's flags for a model at that URL."""
    settings = {"model": "fake", "base_url": url} | settings
    return [flag for name, value in settings.items() for flag in ("--set", f"writer.{name}={value}")]


@contextmanager
def filler_with(answer, **settings):
    with fake_server(answer) as server:
        yield SlotFiller(Model(ModelSettings(model="fake", base_url=server.url, **settings), MemoryCache())), server
