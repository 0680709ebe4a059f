import pytest

from corpusclean import Output, Pipeline, Ratio


def kept(pair, *limit):
    return bool(list(Pipeline([Ratio(*limit)]).stream([pair])))


@pytest.mark.parametrize(("longer", "shorter", "limit"), [(9, 1, 9), (29, 25, 1.16), (63, 45, 1.4)])
def test_the_limit_is_inclusive_as_in_moses(longer, shorter, limit):
    assert kept(("a " * longer, "b " * shorter), limit)
    assert not kept(("b " * shorter, "a " * (longer + 1)), limit)


@pytest.mark.parametrize(
    "text",
    [
        "我们昨天下午在河边的小路上走了很久。",
        "きのうのごごはかわぞいのみちをながいあいだあるきました。",
        "เมื่อวานตอนบ่ายเราเดินเล่นริมแม่น้ำเป็นเวลานาน",
        "ម្សិលមិញយើងដើរលេងតាមមាត់ទន្លេយ៉ាងយូរ",
        "မနေ့ကကျွန်တော်တို့မြစ်ကမ်းမှာလမ်းလျှောက်ခဲ့တယ်",
    ],
)
def test_unspaced_scripts_count_by_their_characters(text):
    assert kept(("Yesterday afternoon we walked for a long time along the river.", text))
    assert not kept(("Yes.", text * 5))


def test_ntrex_is_kept_in_every_language(shared_data):
    english = shared_data / "ntrex" / "ntrex.en.gz"
    others = set(english.parent.glob("ntrex.*.gz")) - {english}
    assert len(others) == 24
    for other in others:
        report = Pipeline().run(english, other, output=Output(check=True))
        assert report.kept >= 0.99 * report.read, other.name


def test_the_ethiopic_word_separator_is_a_space():
    assert kept(("This house is very big and it has a garden too.", "ይህ፡ቤት፡በጣም፡ትልቅ፡ነው።"))
    assert not kept(("Yes.", "ቤት፡" * 10))
