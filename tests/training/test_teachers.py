"""Learning from a chat model, played by a stand-in that can fail in every way, or a function."""

import http.server
import json
import math
import threading
import time

import pandas
import pytest

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.hub.pushing import stage
from hf_rnn.tasks import MULTI_LABEL, SINGLE_LABEL
from hf_rnn.training.asking import chat
from hf_rnn.training.asking.replies import ReplyReader
from tests.support import REQUESTS, record, requests, reviews, share_right, write_csv

TRUTH = {
    f"{opening} {row['text']}": row["label"]
    for row in requests()
    for opening in ("Hello there, friend.", "One more thing for you now:", "Quick!")
}
PILE, LABELS, KEY = list(TRUTH), list(REQUESTS), "sk-a-secret-of-some-length"
HEAD = {"tune": "never"}


@pytest.fixture
def endpoint(serve, monkeypatch):
    """`reply` takes a text and its request's number. It gives a message, or (status, headers)."""
    monkeypatch.setenv(chat.KEY_VARIABLE, KEY)
    monkeypatch.setenv("HF_TOKEN", "hf_the_hub_token")

    def start(reply=lambda text, number: TRUTH[text], refuses=()):
        seen, lock = [], threading.Lock()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                quoted = body["messages"][1]["content"].splitlines()[0]
                text = json.loads(quoted.removeprefix("Text: "))
                with lock:
                    seen.append(
                        body | {"text": text, "at": time.time(), "headers": str(self.headers)}
                    )
                    number = len(seen)
                said = (400, {}) if any(key in body for key in refuses) else reply(text, number)
                status, headers = said if isinstance(said, tuple) else (200, {})
                choice = said if isinstance(said, dict) else {"message": {"content": said}}
                found = {"choices": [choice]} if status == 200 else {"error": {"message": KEY}}
                self.send_response(status)
                for header in ({"Content-Type": "application/json"} | headers).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(found).encode())

            def log_message(self, *_):
                pass

        return f"{serve(Handler)}/v1", seen

    return start


def taught(out, url=None, teacher="tutor", data=None, **options):
    usual = {"labels": LABELS, "unlabelled": PILE, "teacher_calls": 40, "set": HEAD}
    return hf_rnn.train(data, out=out, teacher=teacher, teacher_url=url, **usual | options)


def answers(folder):
    return pandas.read_csv(folder / "teacher_labels.csv", keep_default_na=False)


def test_a_whole_run_keeps_its_budget_its_answers_and_its_secrets(endpoint, cli, tmp_path):
    (url, seen), out = endpoint(), tmp_path / "model"
    (tmp_path / "labels.txt").write_text("weather: rain or shine\nmusic\ncooking\ntravel\n")
    pile = write_csv(tmp_path / "pile.csv", [{"text": text} for text in PILE])
    command = ["train", "--labels", tmp_path / "labels.txt", "--unlabelled", pile, "--out", out]
    command += ["--teacher", "tutor", "--teacher-url", url, "--teacher-calls", 40]
    done = cli(*command)
    assert done.status == 0, done.err
    said = " ".join(done.err.split())
    assert f"Sending up to 40 texts to {url}" in said
    assert "That is not its accuracy" in said
    assert len(seen) == len({each["text"] for each in seen}) == len(answers(out)) == 40
    assert "- weather: rain or shine" in seen[0]["messages"][0]["content"]
    assert all(KEY in each["headers"] and "hf_the" not in each["headers"] for each in seen)
    assert not any(KEY.encode() in file.read_bytes() for file in out.glob("*.*"))
    assert record(out)["labelled_by"]["agreement"]["n"] == (answers(out).chosen == "random").sum()
    stage(out, staged := tmp_path / "staged", "someone/model")
    assert (staged / "config.json").exists()
    assert not any(b"One more thing" in file.read_bytes() for file in staged.glob("*.*"))
    assert "A model gave the labels" in (out / "README.md").read_text()
    assert share_right(hf_rnn.load(out), requests()) > 0.9

    table = answers(out)
    table.loc[table.label == "travel", "label"] = "cooking"  # As a person might mend it.
    table.loc[len(table), ["text", "label"]] = "A row of my own about a song.", "music"
    table.to_csv(out / "teacher_labels.csv", index=False, encoding="utf-8-sig")
    assert cli(*command, "--overwrite", "--set", "tune=never").status == 0
    assert len(seen) == record(out)["labelled_by"]["calls"] == 40
    assert list(hf_rnn.load(out).predict_batch(REQUESTS["travel"])["label"]).count("cooking") >= 4


def test_a_stopped_run_asks_nothing_twice(endpoint, tmp_path):
    url, _ = endpoint(lambda text, number: TRUTH[text] if number < 15 else (402, {}))
    with pytest.raises(InputError, match="answered 402"):
        taught(tmp_path, url)
    kept = set(answers(tmp_path).text)
    assert len(kept) == 14
    url, second = endpoint()
    taught(tmp_path, url)
    assert len(second) == 40 - 14
    assert kept.isdisjoint(each["text"] for each in second)


def test_it_waits_when_told_and_survives_a_time_out_and_an_unclear_reply(
    endpoint, tmp_path, monkeypatch
):
    monkeypatch.setattr(chat, "_SECONDS", 1.0)
    released = threading.Event()

    def reply(text, number):
        if number == 4:
            released.wait(3)
        faults = {1: (429, {"Retry-After": "1.2"}), 3: (500, {}), 9: "Perhaps music, or travel?"}
        return faults.get(number, TRUTH[text])

    url, seen = endpoint(reply)
    taught(tmp_path, url)
    released.set()
    assert seen[1]["at"] - seen[0]["at"] >= 1.2
    assert len({each["text"] for each in seen}) == 40
    assert record(tmp_path)["labelled_by"]["unclear"] == 1
    assert list(answers(tmp_path).query("label == ''").reply) == ["Perhaps music, or travel?"]


@pytest.mark.parametrize(
    ("said", "message", "most"),
    [
        ((401, {}), "Put the right key in HF_RNN_TEACHER_KEY", 1),
        ((404, {}), 'Check that it has a model "tutor"', 1),
        ((307, {"Location": "/elsewhere"}), "do not follow a redirection", 1),
        ("I would rather not say.", "name no label.*I would rather not say", 40),
    ],
)
def test_a_teacher_that_cannot_work_stops_the_run_early(said, message, most, endpoint, tmp_path):
    url, seen = endpoint(lambda text, number: said)
    with pytest.raises(InputError, match=message) as caught:
        taught(tmp_path, url, teacher_calls=70)
    assert KEY not in str(caught.value)
    assert 1 <= len(seen) <= most
    assert not (tmp_path / "config.json").exists()


def test_probabilities_are_used_where_given_and_not_demanded(endpoint, tmp_path):
    def reply(text, number):
        rival = next(label for label in LABELS if label != TRUTH[text])
        top = [{"token": t, "logprob": math.log(p)} for t, p in ((TRUTH[text], 0.8), (rival, 0.2))]
        tokens = [top[0] | {"top_logprobs": top}]
        return {"message": {"content": TRUTH[text]}, "logprobs": {"content": tokens}}

    taught(tmp_path / "soft", endpoint(reply)[0], teacher_calls=12)
    cells = answers(tmp_path / "soft").label.map(json.loads)
    assert all(sorted(cell.values()) == [0.2, 0.8] for cell in cells)
    taught(tmp_path / "hard", endpoint(refuses=["logprobs"])[0], teacher_calls=12)
    assert set(answers(tmp_path / "hard").label) <= set(LABELS)


def test_a_paid_accounts_key_goes_to_no_other_host(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert chat._key_for(chat._checked("https://api.openai.com/v1")) == KEY
    assert chat._key_for(chat._checked("https://example.invalid/v1")) == ""


def test_own_rows_outrank_a_function_and_measure_it(tmp_path):
    own = pandas.DataFrame(requests())

    def tutor(texts):
        return [TRUTH.get(text, "music") for text in texts]

    model = taught(tmp_path, teacher=tutor, data=own, unlabelled=[*PILE, *own.text])
    checked = answers(tmp_path).query("chosen == 'check'")
    right = checked.text.isin(REQUESTS["music"])
    assert len(checked) == 4
    assert record(tmp_path)["labelled_by"]["accuracy"]["value"] == right.mean() < 1
    assert share_right(model, requests()) == 1


def test_a_chat_model_teaches_several_labels(endpoint, tmp_path):
    pairs = zip(PILE, PILE[20:] + PILE[:20], strict=True)
    truth = {f"{a} {b}": [TRUTH[a], TRUTH[b]] for a, b in pairs} | {t: [TRUTH[t]] for t in PILE}
    url, _ = endpoint(lambda text, number: json.dumps(truth[text]))
    model = taught(tmp_path, url, unlabelled=list(truth), multi_label=True, teacher_calls=100)
    (result,) = model.predict("Will it rain today? Also play a jazz song.")
    assert set(result.labels) == {"weather", "music"}


@pytest.mark.parametrize(
    ("message", "label"),
    [
        ("Music.", "music"),
        ("**Label:** travel", "travel"),
        ("<think>music?</think>\ncooking", "cooking"),
        ('```json\n{"label": "weather"}\n```', "weather"),
        ("not music", None),
        ("music, travel", None),
        ("musical", None),
        ("", None),
    ],
)
def test_a_reply_is_read_and_never_guessed_at(message, label):
    assert ReplyReader(SINGLE_LABEL, LABELS).of_message(message).label == label


def test_a_reply_with_several_labels_must_name_only_labels():
    read = ReplyReader(MULTI_LABEL, LABELS).of_message
    assert read("[]").label == ()
    assert read("music, Travel").label == ("music", "travel")
    assert read('["music", "sport"]').label is None


@pytest.mark.parametrize(("tune", "in_columns"), [("never", False), ("always", True)])
def test_soft_labels_are_learnt_as_probabilities(tune, in_columns, tmp_path):
    shares = {row["text"]: 0.85 if row["label"] == "positive" else 0.25 for row in reviews(300)}
    cells = [{"tech": share, "life": round(1 - share, 2)} for share in shares.values()]
    rows = [
        {"text": text} | (cell if in_columns else {"label": json.dumps(cell)})
        for text, cell in zip(shares, cells, strict=True)
    ]
    model = hf_rnn.train(
        write_csv(tmp_path / "soft.csv", rows),
        out=tmp_path / "model",
        set={"tune": tune},
        label_column=["tech", "life"] if in_columns else None,
    )
    given = [result.scores["tech"] for result in model.predict(list(shares))]
    means = pandas.Series(given).groupby(list(shares.values())).mean()
    assert list(means) == pytest.approx([0.25, 0.85], abs=0.08)


@pytest.mark.parametrize("rest", ["other", "not sports"])
def test_a_catch_all_beats_always_guessing_it(rest, real_data, tmp_path):
    news = pandas.read_parquet(real_data / "ag_news/train.parquet")[:2000]
    model = hf_rnn.train(labels=["sports", rest], unlabelled=list(news.text), out=tmp_path)
    given = model.predict_batch(news.text)["label"] == "sports"
    assert (given == (news.label == 1)).mean() > 0.85


@pytest.mark.parametrize("labels", ["pos,neg", "yes,no", "refund,refunds", "other,none,music"])
def test_names_that_say_too_little_save_no_model(labels, tmp_path):
    with pytest.raises(InputError, match="no rows"):
        hf_rnn.train(labels=labels, out=tmp_path / "model")
    assert not (tmp_path / "model" / "config.json").exists()


def test_several_labels_start_from_names_and_gain_one_later(tmp_path):
    first = hf_rnn.train(labels=LABELS[:3], unlabelled=PILE, multi_label=True, out=tmp_path / "a")
    assert first.predict("Will it rain or snow?")[0].labels == ["weather"]
    rows = pandas.DataFrame(requests(["travel"], slice(4)))
    second = hf_rnn.train(rows, from_=tmp_path / "a", out=tmp_path / "b")
    results = second.predict(["Will it rain or snow?", "Book me a hotel and a flight."])
    assert [result.labels for result in results] == [["weather"], ["travel"]]


def test_a_small_catch_all_with_rows_is_learnt_as_well_as_a_named_label(real_data, tmp_path):
    news = pandas.read_parquet(real_data / "ag_news/train.parquet").sample(1100, random_state=0)
    scores = []
    for rest in ("other", "LABEL_0"):
        rows = news.assign(
            label=news.label.map(dict(enumerate([rest, "sports", "business", "tech"])))
        )
        model = hf_rnn.train(
            rows[:100], unlabelled=list(rows.text[100:]), set=HEAD, out=tmp_path / rest
        )
        scores.append(share_right(model, rows[100:].to_dict("records")))
    assert scores[0] > scores[1] - 0.04
