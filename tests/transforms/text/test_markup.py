import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.transforms.engagements.field_parsing.standard import MAX_TEXT_BYTES
from personaworlds.transforms.text.markup import MAX_BYTES, strip_markup
from tests import builds
from tests.logs import as_csv, write


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ('<div class="x"><span style="color:#333">Oak table</span>&nbsp;</div>', "Oak table"),
        ("<P>A <B>k</B>ettle, in <i>steel</i>.</P><p>Two litres</p>", "A kettle, in steel. Two litres"),
        ("One<br>two<BR />three<li>four", "One two three four"),
        ("<table><tr><td>Size</td><td>Large</td></tr></table>", "Size Large"),
        ("<style>p { color: red }</style>Lamp<script>if (a<b) go('<p>')</script><!-- old -->", "Lamp"),
        ("<!DOCTYPE html><o:p>Memo</o:p><img src=x.png>", "Memo"),
        ('<p>Cut <b>short <a href="https://exa', "Cut short"),
        ("Salt &amp; pepper&#39;s caf&eacute; &#x2764; R&D &parade", "Salt & pepper's café ❤ R&D &parade"),
        ("&lt;p&gt;Fish &amp;amp; chips&lt;/p&gt;", "Fish & chips"),
        ("Centre a &lt;div&gt;", "Centre a <div>"),
        ("<p>Use <code>&lt;b&gt;x&lt;/b&gt;</code></p>", "Use <b>x</b>"),
        (
            "<p>a < b <3 AT&T&notes vector<int> <ADDRESS> <a@b.org></p>",
            "a < b <3 AT&T&notes vector<int> <ADDRESS> <a@b.org>",
        ),
        ("[h1]Maps[/h1][list][*][b]Ten[/b] [url=http://x.org]new[/url] ones [PC][/list]", "Maps Ten new ones [PC]"),
        ("<p></p>", ""),
    ],
)
def test_markup_is_removed(text, plain):
    assert strip_markup(pl.Series([text, None, text])).to_list() == [plain, None, plain]


def test_text_that_only_looks_like_markup_is_untouched():
    texts = ["a < b  and c > d", "I <3 AT&T; Q&A;", "vector<int>", "How do I centre a <div>?", "<PERSON> at <ADDRESS>"]
    texts += ["<b> or <strong>?", "a[i] = b[i]\n[PC]", ""]
    assert strip_markup(pl.Series(texts)).to_list() == texts


def test_a_text_too_long_for_ingest_is_not_parsed():
    text = "<div>" * MAX_TEXT_BYTES + "</div>"
    assert strip_markup(pl.Series([text])).to_list() == [text]
    assert MAX_BYTES >= MAX_TEXT_BYTES


def test_a_build_strips_each_item_field_before_scrubbing_and_leaves_typed_text(tmp_path):
    header = ["user_id", "object_id", "interaction_time", "interaction_type", "user_text"]
    log = write(
        tmp_path / "log.csv", as_csv([["u", item, 1710411721, "like", "<b>so</b> good"] for item in "ab"], header)
    )
    rows = [["a", "How to centre a <div>", "<p>ask&nbsp;help&#64;example.com</p>"], ["b", "Lamp", "<p>&nbsp;</p>"]]
    items = write(tmp_path / "items.csv", as_csv(rows, ["id", "title", "description"]))
    builds.build(log, tmp_path / "out", "--items", items)
    release = open_release(tmp_path / "out")
    texts = {name: set(release.polars(name).filter(origin="observed")["text"]) for name in ("items", "messages")}
    assert texts == {"items": {"How to centre a <div> | ask <EMAIL>", "Lamp"}, "messages": {"<b>so</b> good"}}
