"""The languages that can be told apart, by code and by English name."""

import re

_TABLE = """
af Afrikaans, am Amharic, ar Arabic, as Assamese, az Azerbaijani, ba Bashkir, be Belarusian, bg Bulgarian,
bn Bengali, br Breton, bs Bosnian, ca Catalan, cs Czech, cy Welsh, da Danish, de German, dz Dzongkha,
el Greek, en English, eo Esperanto, es Spanish, et Estonian, eu Basque, fa Persian, fi Finnish, fo Faroese,
fr French, fy Frisian, ga Irish, gd Gaelic, gl Galician, gu Gujarati, ha Hausa, he Hebrew, hi Hindi,
hr Croatian, ht Haitian, hu Hungarian, hy Armenian, id Indonesian, ig Igbo, is Icelandic, it Italian,
ja Japanese, jv Javanese, ka Georgian, kk Kazakh, km Khmer, kn Kannada, ko Korean, ku Kurdish, ky Kyrgyz,
la Latin, lb Luxembourgish, lg Ganda, ln Lingala, lo Lao, lt Lithuanian, lv Latvian, mg Malagasy,
mk Macedonian, ml Malayalam, mn Mongolian, mr Marathi, ms Malay, mt Maltese, my Burmese, ne Nepali,
nl Dutch, no Norwegian, oc Occitan, om Oromo, or Odia, pa Punjabi, pl Polish, ps Pashto, pt Portuguese,
qu Quechua, ro Romanian, ru Russian, rw Kinyarwanda, sa Sanskrit, si Sinhala, sk Slovak, sl Slovenian,
sn Shona, so Somali, sq Albanian, sr Serbian, st Sotho, sv Swedish, sw Swahili, ta Tamil, te Telugu,
tg Tajik, th Thai, tk Turkmen, tl Tagalog, tr Turkish, tt Tatar, ug Uyghur, uk Ukrainian, ur Urdu,
uz Uzbek, vi Vietnamese, xh Xhosa, yo Yoruba, zh Chinese, zu Zulu
"""
NAMES: dict[str, str] = dict(re.findall(r"(\w+) (\w+)", _TABLE))
_CODES = {name.lower(): code for code, name in NAMES.items()} | {
    **{"nb": "no", "nn": "no", "fil": "tl", "yue": "zh", "filipino": "tl", "farsi": "fa"},
    **{"mandarin": "zh", "cantonese": "zh", "slovene": "sl", "bangla": "bn"},
}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z\d]{2,8})*")


def language_code(spelling: str) -> str | None:
    """The language meant by "pt", "pt-BR", "Portuguese" or "Brazilian Portuguese"."""
    spelling = spelling.strip().lower()
    if tag := _TAG.fullmatch(spelling):
        return tag[1] if tag[1] in NAMES else _CODES.get(tag[1])
    named = {_CODES[word] for word in re.findall(r"\w{3,}", spelling) if word in _CODES}
    if len(named) > 1:
        named.discard("la")  # as in Latin American Spanish
    return named.pop() if len(named) == 1 else None
