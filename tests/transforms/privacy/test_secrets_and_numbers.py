"""Each example marks what must go as [[KIND:text]]. All the rest must stay as it is."""

import re

import polars as pl
import pytest

from personaworlds.transforms.privacy.contacts import has_contact_details, scrub_contacts, scrub_public_text

MARK = r"(?s)\[\[([A-Z_]+):(.*?)\]\](?!\])"
# Put together here, so that no scanner takes this file for one with real keys.
RANDOM = "q7Zk2Lm9Xw4Tb8Rv" + "3Nc6Hy1Pd5Fg0JsA"

IN_ANY_TEXT = {
    "passwords": [
        "my password is [[SECRET:hunter2]], keep it safe",
        "the wifi password is [[SECRET:sunflower]] if you need it",
        "Password: [[SECRET:P@ssw0rd.net!]]",
        "the guest password's [[SECRET:heron_41]]",
        "pw [[SECRET:tulip4477]]",
        "the password for the guest network is [[SECRET:marmalade]]",
        "I changed my password to [[SECRET:Otter#Dam9]] today",
        'passphrase = [[SECRET:"four small boats"]]',
        "my password is [[SECRET:purple otter canoe lantern]]",
        "DB_PASSWORD=[[SECRET:s3cr3tvalue]]",
        '{"password": [[SECRET:"opensesame"]]}',
        "login: admin / [[SECRET:letmein99]]",
        "mein WLAN-Passwort lautet [[SECRET:Sommer2024]]",
        "mot de passe : [[SECRET:chaton]]",
        "mi contrasena es [[SECRET:gatito_77]]",
        "пароль: [[SECRET:qwerty123]]",
        "wifi密码是[[SECRET:abc12345]]谢谢",
        "seed phrase: [[SECRET:oak river lamp stone fox cloud iron bread wheel salt moon rope]]",
    ],
    "keys": [
        *(
            f"use [[SECRET:{prefix}{RANDOM}]] here"
            for prefix in ("sk-", "sk_live_", "ghp_", "hf_", "xoxb-", "AIza", "")
        ),
        "[[SECRET:AKIA" + "QWERTYUIOPASDFGH]]",
        f"Bearer [[SECRET:eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}]]",
        "Authorization: Basic [[SECRET:d3JlbjpvdHRlcg==]]",
        f"api_key=[[SECRET:{'abcd1234' * 90}]] ok",
        "[[SECRET:0123456789abcdef0123456789abcdef]]",
        "[[SECRET:-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow\nabc\n-----END RSA PRIVATE KEY-----]] works",
        "[[URL:postgres://app:hunter@db:5432/shop]] is down",
        "[[URL:redis://:p/ss@cache]]",
        "ssh to [[URL:root:toor@10.0.0.5]]",
    ],
    "codes": [
        "cvv [[SECRET:123]], CVC: [[SECRET:4567]]",
        "the security code on the back is [[SECRET:921]]",
        "my PIN is [[SECRET:1987]]",
        "[[CARD:4111 1111 1111 1111 exp 09/27 123]]",
        "the code is [[SECRET:7713]] for the side gate",
        "验证码[[SECRET:482913]]",
    ],
    "documents": [
        "my passport number is [[ID_NUMBER:K0482913]]",
        "driving licence [[ID_NUMBER:OTTER753116SM9IJ]]",
        "Passport No.: [[ID_NUMBER:c01x00t47]]",
        "the passport of my wife is [[ID_NUMBER:12AB34567]]",
        "DL# [[ID_NUMBER:A123-456-78-901-0]]",
        "account no. [[ID_NUMBER:48213]], sort code [[ID_NUMBER:20-45-67]]",
        "Reisepassnummer [[ID_NUMBER:CF7T29K41]]",
        "número de pasaporte: [[ID_NUMBER:PAB482913]]",
        "номер паспорта: [[ID_NUMBER:4510 482913]]",
        "护照号码是[[ID_NUMBER:E48291375]]",
        "number plate [[ID_NUMBER:KX19 TRW]]",
        "the card ending in [[ID_NUMBER:4242]]",
    ],
    "dates of birth": [
        "DOB: [[BIRTH_DATE:03/14/87]]",
        "I was born in a barn on the [[BIRTH_DATE:2nd of May, 1990]]",
        "date of birth [[BIRTH_DATE:1990-05-02]]",
        "d.o.b. [[BIRTH_DATE:02MAY1990]]",
        *("my birthday is [[BIRTH_DATE:June 9th]]", "her birthday's [[BIRTH_DATE:6/9]]"),
        "ich bin am [[BIRTH_DATE:2. Mai 1990]] geboren",
        "nací el [[BIRTH_DATE:2 de mayo de 1990]]",
        "生日是[[BIRTH_DATE:1990年5月2日]]",
    ],
    "places": [
        "meet at [[COORDINATES:47.60621, -122.33207]]",
        "[[COORDINATES:47°36'22.4\"N 122°19'55.5\"W]]",
        "[[COORDINATES:47.6062° N, 122.3321° W]]",
        "lat=[[COORDINATES:47.606]] lng=[[COORDINATES:122.332]]",
        *("[[COORDINATES:N 47° 36.373 W 122° 19.925]]", "[[COORDINATES:47 36 22 N, 122 19 55 W]]"),
        *("[[COORDINATES:84VVJM49+F5]]", "[[COORDINATES:///otter.canoe.lantern]]"),
        *("my address is [[ADDRESS:31 the ridings]], otley", "abito in [[ADDRESS:via verdi 8]]"),
        *("we live at [[ADDRESS:9 heron way]] now", "[[ADDRESS:6 new road]]"),
        "my postcode is [[ADDRESS:ls6 2ab]]",
        *("zip [[ADDRESS:98101]]", "PLZ: [[ADDRESS:04109]]", "CEP [[ADDRESS:01310-100]]"),
        "i live at [[ADDRESS:14 maple close]]",
        "[[ADDRESS:7 orchard way, leeds ls6 2ab]]",
        "[[ADDRESS:742 alder ave, salem or 97301]]",
        "vivo en [[ADDRESS:calle mayor 5]]",
        "[[ADDRESS:berliner str. 12, 04109 leipzig]]",
        "地址:[[ADDRESS:北京市朝阳区建国路88号]]",
    ],
    "disguised addresses": [
        *("[[EMAIL:wren_at_example_dot_org]]", "[[EMAIL:wren <at> example <dot> org]]", "[[EMAIL:wren(a)example.de]]"),
        *("[[EMAIL:wren arroba example punto es]]", "[[EMAIL:wren@example,com]]", "[[EMAIL:wren@gmail]]"),
        *("[[EMAIL:wren.finch at example.org]]", "[[EMAIL:wren92 at hotmail]]", "[[EMAIL:wrenATexampleDOTorg]]"),
        *("[[EMAIL:w r e n @ m a i l . c o m]]", "[[EMAIL:wren@example(.)org]]", "[[EMAIL:wren#qq.com]]"),
        *("[[EMAIL:wren at-sign example dot org]]", "[[EMAIL:wren underscore f at example dot org]]"),
        *("[[EMAIL:wren/at/example/dot/org]]", "[[EMAIL:wren at example . org]]", "[[EMAIL:wren@example。org]]"),
        "email me: [[EMAIL:wren at example.org]]",
    ],
    "split numbers": [
        *(f"[[PHONE:{gap.join(['202', '555', '0143'])}]]" for gap in ("\t", ",", ", ", "\n", "\r\n", "-\n")),
        *(f"[[CARD:{gap.join(['4111', '1111', '1111', '1111'])}]]" for gap in ("\t", ",", "\n")),
        "[[PHONE:06,12,34,56,78]] or [[PHONE:+44 20\n7946 0958]]",
        *("[[IBAN:NL91,ABNA,0417,1643,00]]", "[[PHONE:2,0,2,5,5,5,0,1,4,3]]", "[[PHONE:202555\n0143]]"),
        "[[PHONE:(03327) 48291]]",
        "[[NATIONAL_ID:219\t09\t9999]]",
        "call me on [[PHONE:98, 76, 54, 32, 10]]",
        "[[PHONE:two oh two five five five zero one four three]]",
        "call [[PHONE:20 22 24 26 28]] or [[PHONE:12 34 56 78]] or [[PHONE:978-555-0143 123]]",
    ],
    "mentions": [
        "感谢[[HANDLE:@小 雨🌸.(O123456789)]]的支持[[HANDLE:@阿明(O3xk7a9b2c4d6e8f)]]",
        "[[HANDLE:@。(O12345)]] [[HANDLE:@123(O987654321)]]",
        *("[[HANDLE:<@U024BE7LH|wren>]]", "[[HANDLE:@[Wren Finch](u12)]]", "[[HANDLE:[id4821|Wren]]]"),
        *("[[HANDLE:@wren@birds.example]]", "[[HANDLE:@wren-finch]]", "微信号:[[HANDLE:wren_92]]"),
        *("[[HANDLE:@48291375]]", "[[HANDLE:@🌸wren]]"),
    ],
}
IN_TYPED_TEXT = ["it says [[ID_NUMBER:K04829137]] on the first page", "pin [[SECRET:4821]]"]
HARMLESS = [
    *("my password is too long", "The password is incorrect.", "a good password is gibberish", "Password: The Movie"),
    *(
        "password reset not working",
        "my password was changed",
        "password 12-character minimum",
        "das Passwort ist falsch",
    ),
    *("Is the password SHA-256 hashed?", "the secret is butter", "boarding pass for 2 people", "rail pass 14-day"),
    *(
        "passport valid for 6 months after 2025-03-14",
        "passport fee 15000 yen",
        "visa form DS-160",
        "account 10000 fans",
    ),
    *("Born on the Fourth of July (1989)", "Born in 1987", "A Star Is Born 2018", "birthday party on 14 March"),
    *("ENAMEL PIN 2024", "ZIP BAG 10000", "refused at the point of entry", "look at polka dot dresses"),
    *("ISBN 978-3-16-148410-0", "9783161484100", "ISBN 0-19-852663-6", "EAN 4006381333931", "version 10.0.19045.3803"),
    *("lost 6-4 3-6 7-6(5) 10-12", "11-9, 8-11, 11-7", "sizes 34 36 40 42 46", "10 12 14 16 18 20", "pay 25500-31500"),
    *("1,234,567,890 stars", "4829137 views", "100, 200, 3000", "2019,2020,2021,2022", "1, 2, 3, 5, 8, 13, 21, 34"),
    *("p = 0.0312, 0.0045", "Vue.js/Nuxt and index.html/css", "at 5 we close", "one two three four five six seven"),
    *("0-19-852663-6", "won 15-12 11-15", "the pass is 2800ft up", "a 6 lane road", "in 2016 bond street was shut"),
    *("bake at 180° 200° 220°", "our address is 5 minutes away", "1,0,1,1,0,0,1,0,1,1", "number plate 2024 rules"),
    *("#Top10Goals2024Part3Of4Highlights", "GX2400BLK10X4A233Z9", "iphone-15-pro-256gb-vs-pixel-8-5g-review"),
]


def check(examples, is_user_text):
    texts = pl.Series([re.sub(MARK, r"\2", example) for example in examples])
    assert scrub_contacts(texts, is_user_text).to_list() == [re.sub(MARK, r"<\1>", example) for example in examples]


@pytest.mark.parametrize("is_user_text", [False, True])
@pytest.mark.parametrize("kind", IN_ANY_TEXT)
def test_a_detail_goes_and_its_cue_stays(kind, is_user_text):
    check(IN_ANY_TEXT[kind], is_user_text)


def test_what_may_be_a_product_code_goes_only_from_typed_text():
    check(IN_TYPED_TEXT, is_user_text=True)
    check([re.sub(MARK, r"\2", example) for example in IN_TYPED_TEXT], is_user_text=False)


@pytest.mark.parametrize("is_user_text", [False, True])
def test_look_alikes_stay_and_pass_validation(is_user_text):
    check(HARMLESS, is_user_text)
    assert not has_contact_details(pl.Series(HARMLESS)).any()


def test_a_harmless_number_spares_no_other():
    check(["ISBN 9783161484100 from [[PHONE:202 555 0143]]", "[[PHONE:6-4 3-6 7-6 202 555 0143]]"], is_user_text=True)


def test_public_text_loses_only_what_is_unmistakable():
    texts = pl.Series(["21 Jump Street", "Lamp 4829137", "born 2 May 1890", "by wren@example.org, 202 555 0143"])
    assert scrub_public_text(texts).to_list() == [*texts[:3], "by <EMAIL>, <PHONE>"]
