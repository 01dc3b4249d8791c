import socket
import subprocess
import sys

import polars as pl
import pytest

from personaworlds.transforms.privacy import presidio
from personaworlds.transforms.privacy.contacts import has_contact_details, scrub_contacts
from personaworlds.transforms.text.placeholders import count_redactions

DETAILS = {
    "EMAIL": [
        "jane.o'neil+news@mail.example.co.uk",
        "jürgen@bücher.example",
        "jane [at] example [dot] org",
        "jane.doe%40example.com",
        "jane&#64;example.com",
        "ｊａｎｅ＠ｅｘａｍｐｌｅ．ｃｏｍ",
        "jane\u200b@exam\u200bple.com",
    ],
    "PHONE": ["+44 20 7946 0958", "(202) 555-0143 x12", "(202) 555 - 0143", "06.12.34.56.78", "555-0143", "٠٥٠١٢٣٤٥٦٧"],
    "CARD": ["4111 1111 1111 1111", "378282246310005", "4111-1111-1111-1112"],
    "IBAN": ["DE89 3704 0044 0532 0130 00", "gb82west12345698765432"],
    "NATIONAL_ID": [
        "219-09-9999",
        "123-45-6789",
        "AB 12 34 56 C",
        "12345678Z",
        "X1234567L",
        "S1234567D",
        "131052-308T",
        "RSSMRA85T10A562S",
        "GODE561231HDFRRN09",
        "ABCPE1234F",
    ],
    "IP": ["203.0.113.7", "2001:db8::8a2e:370:7334"],
    "URL": ["https://example.org/a?b=jane@example.com", "www.example.de", "example.com/jane", "janes-blog.example.fr"],
    "HANDLE": ["@jane_doe.92", "@ai.jane", "@aisha", "u/jane_doe"],
    "ADDRESS": [
        "221B Baker Street, London NW1 6XE",
        "350 W 5th Ave Apt 4, New York, NY 10001",
        "12 elm street",
        "Hauptstraße 5, 10115 Berlin",
        "10 rue de Rivoli",
        "Rua do Ouro 34",
        "PO Box 1234",
    ],
}
HARMLESS = [
    "Blade Runner 2049 (2017) | Sci-Fi",
    "2001: A Space Odyssey (1968)",
    "Mr.Bean vs. Dr. No (1962-1990)",
    "#Top10 #90s #euro2024 #100DaysOfCode",
    "on 2026-03-04 10:30, or 4/3/2026 from 10.30-11.30 @7pm",
    "$1,299.99, down from 2 000 000 in 2019 2020 2021",
    "a 20 minute drive, 2 hours on the road",
    "version 1.2.3 won 3-1",
    "@ai more like this, @AI. Thanks @ai",
    "𝐁𝐨𝐥𝐝 ｗｏｒｄｓ",
    "",
]


def scrub(text):
    return scrub_contacts(pl.Series([text]))[0]


@pytest.mark.parametrize(("kind", "detail"), [(kind, detail) for kind, some in DETAILS.items() for detail in some])
def test_a_detail_becomes_its_placeholder(kind, detail):
    assert scrub(f"see {detail} for more") == f"see <{kind}> for more"


def test_a_number_inside_a_hashtag_is_removed():
    assert scrub("#call2025550143now #202_555_0143") == "#call<PHONE>now #<PHONE>"


def test_the_assistants_handle_exempts_no_other():
    assert scrub("@ai @jane @ai") == "@ai <HANDLE> @ai"


def test_ordinary_text_and_nulls_stay():
    texts = pl.Series([*HARMLESS, None])
    assert scrub_contacts(texts).to_list() == texts.to_list()
    assert not has_contact_details(texts).any()


def test_has_contact_details_finds_what_is_certain():
    certain = [DETAILS[kind][0] for kind in ("EMAIL", "PHONE", "CARD", "IBAN", "NATIONAL_ID", "IP", "URL", "HANDLE")]
    assert has_contact_details(pl.Series(certain)).all()


def test_redactions_are_counted_by_kind():
    texts = scrub_contacts(pl.Series(["a@example.org b@example.org", "@jane <B>", None]))
    assert count_redactions(texts) == {"EMAIL": 2, "HANDLE": 1}


def test_a_detail_is_found_wherever_it_lies_in_a_long_text():
    texts = pl.Series(["x" * length + " AB 12 34 56 C " + "y" * 900 for length in range(680, 1010, 7)])
    assert scrub_contacts(texts).str.contains("x <NATIONAL_ID> y").all()


def test_presidio_is_not_imported_for_ordinary_text():
    program = f"""import sys, polars, personaworlds.transforms.privacy.contacts as contacts
contacts.scrub_contacts(polars.Series({HARMLESS[:2] + HARMLESS[3:]!r}))
sys.exit("presidio_analyzer" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_presidio_makes_no_network_call(monkeypatch):
    calls = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *where, **_: calls.append(where) or [])
    assert [span.kind for span in presidio.recognize("jane@example.org", "EmailRecognizer")] == ["EMAIL"]
    assert not calls


def test_a_recognizer_that_fails_lets_nothing_through(monkeypatch):
    monkeypatch.setattr("presidio_analyzer.PatternRecognizer.analyze", lambda *_: 1 / 0)
    assert scrub_contacts(pl.Series(["mine is AB 12 34 56 C", "#cats"])).to_list() == ["<REDACTED>", "#cats"]


def test_a_recognizer_that_times_out_lets_nothing_through(monkeypatch):
    monkeypatch.setattr("presidio_analyzer.pattern_recognizer.REGEX_TIMEOUT_SECONDS", 1e-9)
    assert scrub("mine is AB 12 34 56 C") == "<REDACTED>"
