import subprocess
import sys

import polars as pl
import pytest

from personaworlds.transforms.text.spacing import space_words


@pytest.mark.parametrize(
    ("text", "spaced"),
    [
        ("今天教大家做红烧肉，简单又好吃", "今天 教 大家 做 红烧肉，简单 又 好吃"),
        ("台灣夜市美食推薦", "台灣 夜市 美食 推薦"),
        ("iPhone15开箱测评", "iPhone15 开箱 测评"),
        ("初心者向けキャンプ道具の選び方", "初心者 向け キャンプ 道具 の 選び方"),
        ("ポケモンカード開封", "ポケモンカード 開封"),
        ("ไปกินข้าว #อาหารไทยวันนี้", "ไป กิน ข้าว #อาหารไทยวันนี้"),
        ("周末去成都#美食教程 ＃汽车配件改装 #sci-fi电影推荐", "周末 去 成都#美食教程 ＃汽车配件改装 #sci-fi电影推荐"),
        ("<PERSON>的猫咪  Don't stop | a|b", "<PERSON>的 猫咪  Don't stop | a|b"),
    ],
)
def test_words_are_spaced_and_hashtags_stay_whole(text, spaced):
    assert space_words(pl.Series([text])).to_list() == [spaced]


def test_other_texts_are_untouched():
    texts = pl.Series("text", ["Crème  brûlée", None, "猫咪日常", "", "서울 맛집"])
    assert space_words(texts).to_list() == ["Crème  brûlée", None, "猫咪 日常", "", "서울 맛집"]
    assert space_words(texts).name == "text"


def test_no_dictionary_is_loaded_without_such_text():
    code = (
        "import sys, polars; from personaworlds.transforms.text.spacing import space_words;"
        "space_words(polars.Series(['café'])); print({'rjieba', 'icu4py'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
