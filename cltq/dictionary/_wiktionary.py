"""Where to find Matthias Buchmeier's Wiktionary extracts (CC BY-SA 3.0 or GFDL)."""

from pathlib import Path

from cltq.support.downloads import download, find

_ADDRESS = (
    "https://raw.githubusercontent.com/open-dsl-dict/wiktionary-dict/"
    "74c2c11f3398606ef334dd6d0d3ecb9555a44faf/dsl/oneway/"
)
_FILE_CODES = {"ar": "arb", "zh": "cmn"}
_VARIETIES = {"bs": "sh", "hr": "sh", "sr": "sh", "nb": "no", "nn": "no"}
_SHA256 = {
    "ar": "19406c121acd8ef4b64275c4a3b941ad769ce99d67712d0173cdc7be5f82996b",
    "bg": "7f061f69583dab94e46b22ab61171906f6452ea20a27bd576a7a6ccadf718e2e",
    "ca": "2af9cf4d9b47bd9e68a44ca83ab13cc387814aac27af0f57860ec5f532b046d1",
    "cs": "21d5353ae94c05d28f60e310314dce92f7d4fb46d6475750468c37216a140ae1",
    "da": "987052b8a830ee1bcf3ef2569306752fec5c4dfbeb0ad5692c8afaf487e9df85",
    "de": "037b799e7d80f99d3bf82533d4fac21d4cb85843405fab783b333f9b9c1a00d5",
    "el": "052bc33cf9678930457319f3f808b4406a34e1c6756a8ef3e4099acac3b20e9b",
    "es": "574c7e0e98741f3fab51aa6ce3c7d6137114cbcce3d609c5a1ff34d9e9504299",
    "fa": "25a4f04123b239e24e526f93b4279c9ba2a46c683851bfd18b8f6dfd381a6b17",
    "fi": "6a4c266342b20448e217b5ddefea9a960bfa947a4a389a96f5e94854b1456e41",
    "fr": "a471f51246e0242e4e658a5a23498c700a4dfdcc187535fedd5134adab50f007",
    "he": "4fd7920ed4200d78643f30488ffc36d67df7181cf0ee6c18652e8a629e324f72",
    "hi": "ec1d0cef57fdb508a1cebad5704cf4a1df77009b6f92f767975d4eb13de4b720",
    "hu": "7de214f8871209ea46687f1a41e77099bf417d7136a45b12bc73dd37502e2b7a",
    "id": "896a6067996646983b39917a0b24261dc154af17c69df09606529e7a1423c7b3",
    "it": "365b8819183d4d39fd38c9b197c4f11baf22ff313493bc9f717a539c90b444eb",
    "ja": "150f60c4ec596b4186c760c066459770fb2c39feae2ddcb51060fbfa48aa0817",
    "ko": "5b1d92d8b335373a4ac2d263d13a93b9fee3e7737e50897aad07df9d722aa316",
    "ms": "4608e18bf2338c311ca896feb05d8b44e86f44c9b59cd6599982c10251b9f7a2",
    "nl": "0a879dd9ede535d488f25602f3beaefe020c753f2484dd76d92007f81924241f",
    "no": "ee4f3a2d3839cdd4fce7ecee5db274fd720f0b207985bf61205bcf6e001061b5",
    "pl": "466b085585e7a15a4a72652a56da1b3a2af9885cf8add8f57b8e8a2fccfef9e2",
    "pt": "2420c5ded6ccdfd30e20a5f3c835693ee6144749720233f4c770b9c1848e6046",
    "ro": "0b5fdaaaee042c18145453e8dd2cfc03690283935caec9840e401e2183dc5099",
    "ru": "9fbf23845a8ce1de879d8b28e0a5c1f33fc686c150171bff86b71ef5b3a14f04",
    "sh": "bf8a93930c36caaa8b86d5165d0a8d49592162907b1da2f6ad95e00869b55401",
    "sv": "f5e239bfa6172dbf92c469fc003cb0dcfc605fa016d7ea22da69d073293253a4",
    "tr": "84c035815ec812e3157d9909d26195265db2ad4f77b44c3ce980650014d2aa15",
    "vi": "2690a48efb4bf6f539f29dc678c022b7744277f386e36d861042009ecdfb4ce3",
    "zh": "923aaa7752f7a2c33f379f551c2f7481d6492f73f4d65e8b656fd033fc950642",
}


def wiktionary_file(language: str) -> Path:
    """Return the file for English to `language`, downloading it if it is absent."""
    code = _VARIETIES.get(language, language)
    if code not in _SHA256:
        raise ValueError(
            f"There is no built-in dictionary for {language!r}; pass one of your own. "
            f"Built in are: {', '.join(_SHA256)}."
        )
    name = f"en-{_FILE_CODES.get(code, code)}-enwiktionary.dsl.dz"
    return find(f"wiktionary/{name}") or download(
        _ADDRESS + name, f"wiktionary/{name}", _SHA256[code]
    )
