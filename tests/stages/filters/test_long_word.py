from corpusclean import LongWord, Pipeline


def test_words_are_measured_in_characters_for_each_side():
    pairs = [("ääää b", "cccccc"), ("a äääää", "c"), ("a", "c ccccccc"), ("长" * 50, "c")]
    stream = Pipeline([LongWord((4, 6))]).stream(pairs)
    assert list(stream) == [pairs[0], pairs[3]]
    assert [(r.side, r.value, r.limit) for r in stream.rejections] == [("src", 5, 4), ("tgt", 7, 6)]


def test_the_ethiopic_word_separator_ends_a_word():
    pairs = [("ይህ፡ቤት፡በጣም፡ትልቅ፡ነው", "a"), ("ይህቤትበጣም", "a")]
    assert list(Pipeline([LongWord(4)]).stream(pairs)) == pairs[:1]
