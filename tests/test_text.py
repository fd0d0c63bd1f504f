from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from cltq.sentences import codes_of
from cltq.sentences._documents import sentences
from cltq.text import Vocabulary, tfidf, tokenize


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("SCHÖN, scho\u0308n – „groß“!", "de", ["schön", "schön", "groß", "!"]),
        ("l’histoire d'été", "fr", ["l", "histoire", "d", "été"]),
        ("can't cannot isn’t", "en", ["can", "not", "can", "not", "is", "not"]),
        ("यह किताब अच्छी है।", "hi", ["यह", "किताब", "अच्छी", "है"]),
        ("хоро\u0301ший", "ru", ["хороший"]),
        ("كِتَاب", "ar", ["كتاب"]),
        ("ΟΔΟΣ ΟΔΟΣ.Α", "el", ["οδος", "οδος", "α"]),
        ("İyi", "tr", ["iyi"]),
        ("这本书很无聊", "zh", ["这", "本书", "很", "无聊"]),
        ("ｽﾄｰﾘｰが退屈！", "ja", ["ストーリー", "が", "退屈", "!"]),
        ("良い\0本", "ja", ["良い", "本"]),
        ("a\u00a0b\u3000c\ud800", "de", ["a", "b", "c"]),
    ],
)
def test_tokens(text, language, words):
    assert tokenize(text, language) == words


@example(["I cannot", "Cannot, can't"], "en")
@example(["gut Übel 2x", "", "a¨b"], "de")
@given(st.lists(st.text(), min_size=1, max_size=5), st.sampled_from(["en", "de", "ja", "zh"]))
def test_counts_are_the_tokens(texts, language):
    vocabulary, counts = Vocabulary.learn(texts, language)
    assert (vocabulary.count(texts) != counts).nnz == 0
    for text, row in zip(texts, counts, strict=True):
        found = {vocabulary.words[i]: n for i, n in zip(row.indices, row.data, strict=True)}
        assert found == Counter(tokenize(text, language))


@pytest.mark.parametrize("size", [7, 8, 9, 16, 17, 47, 48, 49, 200])
def test_words_that_differ_only_at_their_end(size):
    stem = "a" * (size - 1)
    words = [stem, stem + "a", stem + "b", stem + "ba", "b" + stem[1:] + "b"]
    vocabulary, counts = Vocabulary.learn([" ".join(words + words[1:3])], "de")
    assert vocabulary.words == words
    assert counts.toarray().tolist() == [[1, 2, 2, 1, 1]]


def test_a_word_first_met_in_a_later_chunk():
    texts = ["alt"] * 5001 + ["neu alt neu", ""]
    vocabulary, counts = Vocabulary.learn(texts, "de")
    assert counts[-3:].toarray().tolist() == [[1, 0], [1, 2], [0, 0]]
    assert (vocabulary.count(iter(texts)) != counts).nnz == 0


def test_tfidf_agrees_with_scikit_learn(task):
    pool, new = task.target_pool["text"], task.test["text"]
    vocabulary, counts = Vocabulary.learn(pool, "de", min_documents=3)
    oracle = TfidfVectorizer(analyzer=lambda t: tokenize(t, "de"), sublinear_tf=True, min_df=3)
    expected = oracle.fit(pool).transform(new).toarray()
    np.testing.assert_allclose(tfidf(vocabulary.count(new), counts).toarray(), expected, atol=1e-6)


def test_sentences_come_from_both_ends_with_emoji_named():
    found = sentences("Am 3. Mai gekauft. Geht so! Nie wieder 👎👎")
    assert found == ["Am 3. Mai gekauft.", "Nie wieder thumbs down", "Geht so!"]


def test_stated_languages_are_markets_unless_all_are_languages():
    assert codes_of(["de-AT", "Swahili", "nn"]).tolist() == [b"de", b"sw", b"nb"]
    assert codes_of(["de", "UK"]).tolist() == [b"zxx", b"zxx"]


@pytest.mark.parametrize("texts", [[], [""], ["", "a b", ""], ["a", "\0", "..."]])
def test_texts_without_words_keep_their_rows(texts):
    counts, lengths = Vocabulary(["a"], "en").count_chunk(texts)
    assert counts.toarray().ravel().tolist() == [text.count("a") for text in texts]
    assert lengths.tolist() == [len(tokenize(text, "en")) for text in texts]
