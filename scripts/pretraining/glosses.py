"""Emoji and emoticons in words, since the encoders cannot read them."""

import re
import unicodedata

# Unicode names a face for how it looks ("pouting face"), so the common ones get their meaning.
_MEANINGS = {
    "happy, glad": "🙂 😊 ☺ 😀 😃 😄 😁 :) :-) :] =) (: :)) :))) :d :-d =d ^_^ ^^",
    "haha, so funny": "😂 🤣 😆 😹 xd",
    "love it, adorable": "😍 🥰 😘 😻 ❤ ♥ 💕 💖 💗 💓 💞 💙 💚 💛 💜 🧡 <3 <33",
    "wink, joking": "😉 😜 😝 😛 😋 ;) ;-) :p :-p ;d",
    "good, well done": "👍 👌 👏 ✅",
    "awesome, fantastic": "🤩 😎 🔥 💯 🙌 💪 ✨ 🌟 ⭐",
    "hooray, congratulations": "🎉 🥳 🎊",
    "thank you, grateful": "🙏 🤗",
    "sad, unhappy": "🙁 ☹ 😞 😔 😟 😥 😓 :( :-( =( ): :(( :((( :[",
    "crying, so sad": "😢 😭 😿 💔 :'( </3",
    "angry, furious": "😡 😠 🤬 😤 👿 🖕 >:(",
    "annoyed, unimpressed": "😒 🙄 😑 🤦 -_-",
    "bad, terrible": "👎 💩",
    "disgusting, awful": "🤢 🤮",
    "frustrated, miserable": "😩 😫 😖 😣",
    "scared, worried": "😱 😨 😰 😧 😬",
    "unsure, disappointed": "😕 😐 :/ :-/ :|",
    "surprised, shocked": "😮 😯 😲 😳 :o :-o o_o",
    "boring, sleepy": "😴 🥱 💤",
}
GLOSSES = {sign: meaning for meaning, signs in _MEANINGS.items() for sign in signs.split()}

_EMOTICONS = sorted((sign for sign in GLOSSES if sign.isascii()), key=len, reverse=True)
_SIGN = re.compile(
    rf"(?<!\S)(?:{'|'.join(map(re.escape, _EMOTICONS))})(?!\S)"
    r"|[\u2600-\u2bff\U0001f300-\U0001faff]",
    re.IGNORECASE,
)


def glossed(text: str) -> str:
    """The text with words in place of each emoji and emoticon."""

    def words(match: re.Match[str]) -> str:
        sign = match[0].lower()
        return f" {GLOSSES.get(sign) or unicodedata.name(sign, '').lower()} "

    return " ".join(_SIGN.sub(words, text).split())
