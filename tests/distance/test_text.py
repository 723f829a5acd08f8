"""Text as an input, against scikit-learn's TF-IDF."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_distances

import ibk as api
from ibk.preprocessing.words import words


def corpus(size, seed=0):
    """Texts whose words follow Zipf's law, with a few that depend on the topic."""
    rng = np.random.default_rng(seed)
    topics = rng.integers(0, 2, size)
    texts = [
        " ".join(
            [*(f"w{n}" for n in rng.zipf(1.3, rng.integers(6, 25)) % 900), f"Topic{topic}x{rng.integers(3)}!"]
        )
        for topic in topics
    ]
    return pd.DataFrame(
        {"age": rng.integers(0, 50, size) * 1.0, "review": texts, "topic": np.array(["a", "b"])[topics]}
    )


def differences(queries, train):
    vectorizer = TfidfVectorizer(sublinear_tf=True, token_pattern=r"[^\W_]+").fit(train)
    return cosine_distances(vectorizer.transform(queries), vectorizer.transform(train))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't STOP_me, 2day!", "don t stop me 2day"),
        ("Straße ＣＡＦÉ cafe\u0301 soft\u00adly", "strasse café café softly"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("我爱NLP。猫", "我 爱 我爱 nlp 猫"),
        ("แมว", "แ ม ว แม มว"),
        ("nice👍❤️", "nice 👍 ❤"),
        ("?!", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_both_ways_to_cut_ascii_agree():
    text = "a".join(map(chr, range(128)))
    assert words(text + " é") == [*words(text), "é"]


@pytest.mark.parametrize(("is_indexed", "k"), [(False, 5), (True, 5), (True, 60)])
def test_distances_equal_scikit_learns(is_indexed, k):
    train, queries = list(corpus(1500).review), [*corpus(300, 1).review, "unheard of", "!?", "w1"]
    train += train[:20]
    model = api.NearestNeighbors(k).fit(train)
    with patch("ibk.search.compound.is_worth_loading", return_value=is_indexed):
        distances = model.kneighbors(queries + train[:5])[0]
    assert (model.model_.index.search._chooser._index is not None) == is_indexed
    assert distances == pytest.approx(np.sort(differences(queries + train[:5], train))[:, :k], abs=1e-12)
    assert not distances[-5:, :2].any()


@pytest.mark.parametrize("gaps", ["farthest", "expected", "skip"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
def test_the_index_of_a_text_among_other_inputs_loses_no_neighbour(metric, gaps):
    frame = corpus(1700)
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.02)
    model = api.NearestNeighbors(metric=metric, gaps=gaps, text="review", weights={"review": 3}).fit(
        frame[200:]
    )
    with patch("ibk.search.compound.is_worth_loading", return_value=True):
        found = model.kneighbors(frame[:200])
    assert (model.model_.index.search._chooser._index is None) == (gaps == "skip")
    for some, every in zip(found, model.kneighbors(frame[:200], 1500), strict=True):
        assert (some == every[:, :5]).all()


@pytest.mark.parametrize("gaps", ["farthest", "expected", "skip"])
def test_text_counts_as_one_attribute(gaps):
    train, queries = corpus(60)[["age", "review"]], corpus(8, 1)[["age", "review"]]
    train.loc[3, "review"] = queries.loc[0, "review"] = None
    ages = np.abs(queries.age.to_numpy()[:, None] - train.age.to_numpy()) / np.ptp(train.age)
    texts = np.insert(differences(queries.review.fillna(""), train.review.dropna()), 3, 1, axis=1)
    if gaps != "farthest":
        texts[0] = 0
    if gaps == "skip":  # the ages then count for both
        texts[0], texts[:, 3] = ages[0], ages[:, 3]
    found = api.NearestNeighbors(60, metric="manhattan", gaps=gaps).fit(train).kneighbors(queries)[0]
    assert found == pytest.approx(np.sort(ages + texts))


def test_each_fold_learns_its_own_weights(ibk):
    frame = corpus(90)
    frame.to_csv("data.csv", index=False)
    ibk(
        "crossval",
        "data.csv",
        "--use",
        "review",
        "-k",
        3,
        "--weighting",
        "inverse",
        "--folds",
        3,
        "--predictions",
        "p.csv",
    )
    found = pd.read_csv("p.csv")
    for fold in (1, 2, 3):
        train, test = frame[found.fold != fold], frame[found.fold == fold]
        distances = differences(test.review, train.review)
        votes = (distances <= np.sort(distances)[:, 2:3]) / distances
        assert found.p_a[test.index].to_numpy() == pytest.approx(
            votes @ (train.topic == "a") / votes.sum(axis=1)
        )


def test_what_is_taken_for_text(ibk):
    frame = corpus(40)
    frame.insert(0, "name", [f"Mr. John Paul Smith{n}" for n in range(40)])
    frame.insert(1, "address", [f"{n} North Baker Street, New York, NY 10001" for n in range(40)])
    frame.insert(2, "answer", ["I do not agree with this at all", "I agree with this all the way"] * 20)
    frame.insert(3, "title", [f"buy cheap item{n}" for n in range(40)])
    frame.insert(4, "chinese", [f"这家餐厅的菜非常好吃我们下次还会再来{n}" for n in range(40)])

    def texts(*names, **options):
        return [
            each.name
            for each in api.load(frame[[*names, "topic"]], **options).schema.inputs
            if each.kind == "text"
        ]

    assert texts(*frame.columns[:-1]) == ["chinese", "review"]
    assert texts("title") == texts("title", "name") == ["title"]
    assert texts("answer") == texts("review", nominal="review") == texts("review", weka=True) == []
    assert texts("name", "age", text="name") == ["name"]


def test_a_list_of_texts_is_a_column_and_one_text_is_a_row():
    texts = ["red apple", "green pear", "red car"]
    assert api.NearestNeighbors(2).fit(texts).kneighbors("a red car")[1].tolist() == [[2, 0]]
    assert "Predicted fruit" in str(
        api.KNNClassifier().fit(texts, ["fruit", "fruit", "thing"]).explain("pear")
    )


def test_a_saved_model_predicts_explains_and_grows(ibk):
    corpus(80).to_csv("all.csv", index=False)
    corpus(80)[:50].to_csv("first.csv", index=False)
    corpus(80)[50:].to_csv("rest.csv", index=False)
    corpus(20, 2).to_csv("new.csv", index=False)
    options = ("--use", "review", "-k", 3, "--weighting", "inverse")
    assert "free text" in ibk("train", "all.csv", *options, "-o", "all.ibk").err
    ibk("train", "first.csv", *options, "-o", "grown.ibk")
    assert ibk("train", "rest.csv", "--update", "grown.ibk").status == 0
    predicted = ibk("predict", "all.ibk", "new.csv")
    assert (predicted.rows, predicted.err) == (ibk("predict", "grown.ibk", "new.csv").rows, "")
    query = ("--query", "topic1x2, w1 and a=b")
    (record,) = ibk("explain", "all.ibk", *query, "--format", "json").json["neighbours"][0]["attributes"]
    assert next(iter(record["shared_words"])) == "topic1x2"
    assert sum(record["shared_words"].values()) == pytest.approx(1 - record["difference"])
    assert "Shared words   topic1x2" in ibk("explain", "all.ibk", *query).out


def test_a_model_file_holds_only_the_texts_that_it_trains_on(ibk):
    corpus(30).assign(review=lambda frame: ["a secret of no use to it", *frame.review[1:]]).to_csv(
        "d.csv", index=False
    )
    assert ibk("train", "d.csv", "--window", 20, "-o", "m.ibk").status == 0
    with open("m.ibk", "rb") as file:
        assert b"secret" not in file.read()


@pytest.mark.parametrize(
    "option",
    ["--model nnge", "--model rbf", "--model auto", "--normalize learned", "--learn-weights information"],
)
def test_a_model_that_cannot_compare_text_refuses_it_unless_it_was_a_guess(ibk, option):
    corpus(40).to_csv("data.csv", index=False)
    words = ("crossval", "data.csv", "--folds", 2, *option.split())
    assert ibk(*words, "--text", "review").fails_with(2, option, "text")
    guessed = ibk(*words, "--print", "accuracy")
    assert "plays no part" in guessed.err
    assert guessed.out == ibk(*words, "--ignore", "review", "--print", "accuracy").out != ""


def test_cases_use_the_same_words(ibk, write):
    rows = ["屏幕不亮电脑无法开机,power", "打印机一直卡纸需要清理,paper", "网络连接经常断开很慢,router"]
    path = write(" / ".join(["problem,fix", *rows]))
    assert "paper" in ibk("cases", "solve", path, "problem=卡纸", "-k", 1).out
