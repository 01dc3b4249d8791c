"""A person's own exports, made up in the layouts that the services use."""

import json
import zipfile

import pytest

from personaworlds import open_release
from personaworlds.pipeline.inputs.presets import with_implied
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from tests.builds import OFFLINE, run
from tests.logs import as_csv, read_log, write

WATCH = "https://www.youtube.com/watch?v="
NETFLIX = ["Profile Name", "Start Time", "Duration", "Attributes", "Title", "Supplemental Video Type", "Country"]


def archive(path, members):
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content if isinstance(content, str) else json.dumps(content, indent=2))
    return path


def without_times(log):
    return log.frame.select("user_id", "object_id", "signal", "object_text").rows()


def video(title, url, channel=None, **more):
    subtitles = {"subtitles": [{"name": channel, "url": "https://www.youtube.com/channel/UC1"}]} if channel else {}
    return {"header": "YouTube", "title": title, "titleUrl": url, "time": "2025-02-01T10:00:00.123Z"} | subtitles | more


def play(track, artist, ms_played=200_000, ts="2025-02-01T10:00:00Z", **more):
    names = {"master_metadata_track_name": track, "master_metadata_album_artist_name": artist}
    usual = {"ts": ts, "ms_played": ms_played, "ip_addr": "203.0.113.9", "reason_end": "trackdone", "skipped": None}
    return usual | names | {"spotify_track_uri": track and f"spotify:track:{track}"} | more


def test_a_takeout_archive_gives_the_videos_watched(tmp_path):
    history = [
        video("Watched Sourdough, step by step", f"{WATCH}ab-_1", "Crumb Lab"),
        video("Nachtzug nach Wien angesehen", f"{WATCH}cd2", "Gleis 9 - Topic"),
        video("Watched Buy now", f"{WATCH}ad3", details=[{"name": "From Google Ads"}]),
        video(f"Watched {WATCH}gone", f"{WATCH}gone"),
        video("Viewed a post", "https://www.youtube.com/post/Ug1", "Crumb Lab"),
        {"header": "YouTube", "title": "Watched a video that has been removed", "time": "2025-02-01T10:00:00Z"},
    ]
    folder = "Takeout/YouTube and YouTube Music"
    members = {
        f"{folder}/history/watch-history.json": history,
        f"{folder}/history/search-history.json": [video("Searched for rash", "https://www.youtube.com/results")],
        f"{folder}/subscriptions/subscriptions.csv": "Channel Id,Channel Title\nUC1,Crumb Lab\n",
    }
    log = read_log(archive(tmp_path / "takeout.zip", members))
    assert without_times(log) == [
        ("me", "ab-_1", "implicit_positive", "Sourdough, step by step | Crumb Lab"),
        ("me", "cd2", "implicit_positive", "Nachtzug nach Wien | Gleis 9"),
    ]
    assert (log.dropped, log.plan.preset) == ({"filtered": 4}, "youtube")


def test_a_watch_history_without_any_ad_is_read_too(tmp_path):
    file = write(tmp_path / "mine.json", json.dumps([video("Watched Tea", f"{WATCH}t1", "Leaf")]))
    assert without_times(read_log(file, preset="youtube")) == [("me", "t1", "implicit_positive", "Tea | Leaf")]


@pytest.mark.parametrize(
    ("member", "advice"),
    [("Takeout/history/watch-history.html", "JSON chosen"), ("Data/StreamingHistory_music_0.json", "extended")],
)
def test_an_export_in_another_format_says_which_to_ask_for(tmp_path, member, advice):
    with pytest.raises(InputError, match=advice):
        read_log(archive(tmp_path / "export.zip", {member: [{"endTime": "2025-02-01 10:00", "msPlayed": 5}]}))


def test_spotify_gives_plays_and_skips_of_music_and_podcasts(tmp_path):
    episode = {"episode_name": "Tides", "episode_show_name": "Sea Talk", "spotify_episode_uri": "spotify:episode:1"}
    members = {
        "Spotify Extended Streaming History/Streaming_History_Audio_2019_0.json": [
            play("Low", "Ada; Bo"),
            play("Loud", "[Cy]", 4000, reason_end="fwdbtn"),
            play("Cut", "Cy", 4000, reason_end="logout"),
        ],
        "Spotify Extended Streaming History/Streaming_History_Audio_2025_1.json": [
            play(None, None, **episode),
            play("Secret", "Cy", incognito_mode=True),
            play(None, None),
        ],
        "Spotify Extended Streaming History/ReadMeFirst.pdf": "%PDF",
    }
    log = read_log(archive(tmp_path / "my_spotify_data.zip", members))
    assert without_times(log) == [
        ("me", "spotify:track:Low", "implicit_positive", "Low | Ada; Bo"),
        ("me", "spotify:track:Loud", "implicit_negative", "Loud | [Cy]"),
        ("me", "spotify:episode:1", "implicit_positive", "Tides | Sea Talk"),
    ]
    assert log.frame["categories"].to_list() == [["Ada; Bo"], ["[Cy]"], ["Sea Talk"]]
    assert log.dropped == {"filtered": 2, "ignored": 1}


def test_netflix_gives_each_profiles_views_without_trailers(tmp_path):
    episode = "Harbour: Night Shift: Season 2: Fog (Episode 3)"
    rows = [
        ["Ann", "2025-02-01 20:00:00", "00:45:10", "", episode, "", "GB"],
        ["Kids", "2025-02-02 09:00:00", "01:30:00", "", "Moth: The Movie", "", "GB"],
        [
            "Ann",
            "2025-02-01 19:59:00",
            "00:01:30",
            "Autoplayed: user action: None; ",
            "Moth (Trailer)",
            "TRAILER",
            "GB",
        ],
        ["Ann", "2025-02-01 20:46:00", "00:00:04", "", "Harbour: Season 2: Rain", "", "GB"],
    ]
    members = {
        "CONTENT_INTERACTION/ViewingActivity.csv": as_csv(rows, NETFLIX),
        "ACCOUNT/AccountDetails.csv": "a,b\n1,2\n",
    }
    log = read_log(archive(tmp_path / "netflix-report.zip", members))
    assert log.frame.select("user_id", "object_text", "categories").rows() == [
        ("Ann", episode, ["Harbour: Night Shift episodes"]),
        ("Kids", "Moth: The Movie", []),
    ]


def test_netflixs_short_history_is_one_user(tmp_path):
    file = write(tmp_path / "NetflixViewingHistory.csv", 'Title,Date\n"Moth","2/13/25"\n": Episode 1","2/1/25"\n')
    log = read_log(file)
    assert (log.rows[0][0], f"{log.rows[0][2]:%F}") == ("me", "2025-02-13")


def test_the_owners_settings_come_before_a_presets():
    def implied(**given):
        settings = with_implied(Settings.model_validate(given), "spotify")
        return settings.privacy.item_text, settings.topics.item_kind

    assert implied() == ("public", "music")
    assert implied(privacy={"preset": "strict"}, topics={"item_kind": "posts"}) == ("common_tags", "posts")
    assert implied(privacy={"item_text": "scrub"})[0] == "scrub"


def test_one_listener_gets_a_world_with_their_artist_in_one_try(tmp_path):
    artists = ["Maria Hartley"] * 12 + [f"Band {letter}" for letter in "ABCDEFGHIJKL"]
    plays = [
        play(f"Song {day % 3}{place}", artist, ts=f"2025-02-{day:02}T10:{place:02}:00Z")
        for day in range(1, 15)
        for place, artist in enumerate(artists)
    ]
    export = write(tmp_path / "Streaming_History_Audio_2025.json", json.dumps(plays))
    assert run("build", export, "--out", tmp_path / "out", *OFFLINE).status == 0
    likes = (
        open_release(tmp_path / "out").duckdb().sql("SELECT statement FROM claims WHERE polarity = 'like'").fetchall()
    )
    assert any(statement.endswith("to Maria Hartley") for (statement,) in likes)
