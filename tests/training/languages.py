"""A few texts in three languages."""

THINGS = {
    "de": ("Das {} war heute wirklich {}.", "Essen Zimmer Hotel Konzert Buch Auto Wetter Spiel"),
    "ja": ("今日の{}は本当に{}です。", "料理 部屋 映画 音楽 天気 試合 会議 旅行"),
    "en": ("The {} was really {} today.", "meal room hotel concert book car weather game"),
}
CUES = {"de": ("wunderbar", "furchtbar"), "ja": ("好き", "問題"), "en": ("wonderful", "dreadful")}


def rows(*codes):
    return [
        {"text": THINGS[code][0].format(thing + more, cue), "label": label}
        for code in codes
        for thing in THINGS[code][1].split()
        for cue, label in zip(CUES[code], ("positive", "negative"), strict=True)
        for more in [f" {thing[::-1]}" * (code != "ja")]
    ]
