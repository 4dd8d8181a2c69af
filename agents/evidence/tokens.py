"""Cuts text into numbers, periods, known words, breaks and unknown text, keeping offsets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agents.evidence.numbers import NUMERALS, Number, as_range, read_digits, read_numerals
from agents.evidence.vocabulary import Roles, vocabulary
from agents.evidence.when import MONTHS, When, read_period


@dataclass(slots=True)
class Token:
    # number, period, window, word, company, unknown, or one of , . ( ) |
    kind: str
    start: int
    end: int
    roles: Roles
    number: Number | None = None
    whens: Sequence[When] = ()
    # A colon follows it.
    caption: bool = False


NO_ROLES: Roles = {}
# One character for one, so that offsets hold.
_FOLD = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_FOLD |= {code: ord(chr(plain).lower()) for code, plain in _FOLD.items()}
_FOLD |= {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_FOLD |= {ord(odd): ord(plain) for odd, plain in zip("−–—‑〜￥’【】", "----~¥'()", strict=True)}
_FOLD |= dict.fromkeys(map(ord, "\u3000\xa0\u2009\u202f\r"), ord(" "))
# The full-width comma never separates thousands.
_FOLD[ord("，")] = ord("，")
_BREAKS = dict.fromkeys(",，", ",") | dict.fromkeys("。;!?.", ".") | {"(": "(", ")": ")", "|": "|", "\t": "|"}
_LATIN = re.compile(r"[a-z]+")
_DECIMAL = re.compile(r"\d+\.\d+(?![\d.])")
_NAME = re.compile(r"[a-z]*(?:\d+(?:\.\d+)?[a-z]*|\(\d{1,3}(?:,\d{1,3}){0,3}\))")
_NO_CLAIM = re.compile(
    r"\d\d?:\d\d(?::\d\d)?|(?:sh|sz|bj)?(?P<code>\d{6})(?:\.(?:sh|sz|bj|ss))?(?![万亿元手%]|股(?!票))(?!\.?\d)"
    r"|https?://[!-~]+|第 ?\d+(?! ?季|\d| ?百?分位)|\d{1,2}[)、](?![\d.])"
    r"|\d{1,3}/100?(?![\d.%亿万元])|\d{1,3}(?:\.\d{1,3}){2,6}"
)
# An announcement's title without figures says nothing of the text around it.
_TITLE = re.compile(
    r"(?:(?<=公告)|(?<=announced )|(?=.关于))[《“](?:(?!\d ?[%亿万元倍])[^《“》”\n]){4,200}[》”]"
)
_WINDOW = re.compile(
    r"(?:最近|过去|近)? ?(?P<days>\d{1,3})(?: ?个?交易日| ?日|[- ](?:trading[- ])?day(?!s)"
    r"| trading days| sessions|d(?![a-z]))"
    r"|(?:最近|过去|近|last |past |over )(?P<recent>\d{1,3}) ?(?:天|days)"
    r"|(?:最近|过去|近|连续|last |past |(?=\d\d? ?年[^,。;年月]{0,10}分位))"
    r"(?:(?P<one_year>[1一] ?年|(?:12|十二) ?(?:个月|months)|year)"
    r"|(?P<three_years>(?:[3三]|three) ?(?:年|years)|36 ?(?:个月|months))"
    r"|[\d一二两三四五六十半]{1,3} ?(?:年|个?月|周|日|天|个交易日|years|months)"
    r"|(?:two|three|four|five|six|ten|few) (?:years|months|weeks)|month|week)"
)
_RANGE = re.compile(r" ?(?:(?P<dash>-{1,2}|~)|至|到|to |(?P<and>and |和|与)) ?")
# A list's mark, or a section's number such as 2.1 before a title with no figure.
_LIST_MARK = re.compile(
    r"[ #>*-]*(?:\(?\d{1,2}(?:[)、]|\.(?!\d))|-(?= ))"
    r"|[ #*]*\d\.\d\d?(?= (?![亿万元倍%]|[bm]illion|x\b)[^\d|，。,]{2,40}$)"
)
# After a period, these name some other time near it.
_THEREABOUTS = re.compile(r"初(?![至步])|[上中下]旬|以来|[之以][前后]")
_DATE_OPENINGS = frozenset(["fy", "q", "h", "ear", "mid", *MONTHS])
_NUMBER_OPENINGS = frozenset(["rmb", "cny", "us", "hk", "usd", "hkd", "eur", "¥", "$", "€", "-", "+", "("])
_WINDOW_OPENINGS = frozenset(["最", "过", "近", "连", "last", "past", "over"])
_SPECIAL_OPENINGS = _NUMBER_OPENINGS | _WINDOW_OPENINGS | NUMERALS | {"第"}
_THROUGH = frozenset(["至", "到", "-", "~", "to", "through"])
_BETWEEN_PIECES = frozenset(["", "of", "的", "-", "of the", "年", "单", "'s", "第", "ended", "to"])


def fold(text: str) -> str:
    """Lower case and half width, with every character where it was."""
    return text.translate(_FOLD)


def _inside_word(text: str, at: int) -> bool:
    return "a" <= text[at - 1] <= "z" and "a" <= text[at : at + 1] <= "z"


def _fragment(token: Token) -> bool:
    """Whether this is part of the unknown word after it, as 同 is of 同仁堂."""
    lone = token.kind == "word" and token.end - token.start == 1
    return token.kind == "unknown" or (lone and token.roles.keys().isdisjoint(("link", "stance", "opens")))


class Scanner:
    """Reads the lines of one folded text. `companies` maps a name or code to its pack's code, or to ""."""

    def __init__(self, text: str, companies: Mapping[str, str]) -> None:
        self.text = text
        self.companies = companies
        self.words = vocabulary()
        # The lengths of the names that begin with each character, longest first.
        self.names: dict[str, dict[int, None]] = {}
        for name in sorted(companies, key=len, reverse=True):
            if not name.isdigit():
                self.names.setdefault(name[0], {})[len(name)] = None
        self.special = _SPECIAL_OPENINGS.union(self.names)

    def line(self, start: int, end: int) -> list[Token]:
        text = self.text
        tokens: list[Token] = []
        mark = _LIST_MARK.match(text, start, end)
        at = mark.end() if mark else start
        while at < end:
            character = text[at]
            if character in " *:":
                if character == ":" and tokens:
                    tokens[-1].caption = True
                at += 1
                continue
            if character in _BREAKS and character != "(":
                token = None
            elif "0" <= character <= "9":
                token = self._digits(at, tokens)
            elif character in "《“" and (title := _TITLE.match(text, at)):
                token = Token("word", at, title.end(), {"plain": "words"})
            elif character > "z" and character not in self.special:
                token = self._word(at, text[at : at + 2])
            elif text.startswith("--", at):
                token = Token(",", at, at + 2, NO_ROLES)
            else:
                token = self._token(at, character, tokens)
            if token is not None:
                if token.whens and (near := _THEREABOUTS.match(text, token.end)):
                    token = Token("period", at, near.end(), NO_ROLES, whens=[When(part="?")])
                at = token.end
                if token.kind in ("period", "unknown"):
                    self._add(tokens, token)
                else:
                    tokens.append(token)
                continue
            if character in _BREAKS:
                tokens.append(Token(_BREAKS[character], at, at + 1, NO_ROLES))
            elif character.isalpha():
                self._add(tokens, Token("unknown", at, at + 1, NO_ROLES))
            at += 1
        return tokens

    def _token(self, at: int, character: str, before: list[Token]) -> Token | None:
        text = self.text
        for length in self.names.get(character, ()):
            name = text[at : at + length]
            if name in self.companies and not _inside_word(text, at + len(name)):
                return Token("company", at, at + len(name), {"company": self.companies[name]})
        latin = _LATIN.match(text, at) if "a" <= character <= "z" else None
        key = latin.group() if latin else character
        word = self._word(at, key if latin else text[at : at + 2])
        if key in _NUMBER_OPENINGS and (number := self._number(at, before)):
            return number
        if key in _WINDOW_OPENINGS and (window := self._window(at)):
            word = word if word and word.end >= window.end else window
        if (
            character in NUMERALS
            and (spelt := read_numerals(text, at))
            and not (word and word.end >= spelt.end)
        ):
            return Token("number", at, spelt.end, NO_ROLES, spelt)
        if latin:
            if key[:3] in _DATE_OPENINGS and (period := read_period(text, at)):
                return Token("period", at, period[1], NO_ROLES, whens=period[0])
            return self._latin(at, latin.end(), word)
        if character == "第":
            return word or self._no_claim(at)
        return word

    def _latin(self, at: int, end: int, word: Token | None) -> Token:
        if skipped := self._no_claim(at):
            return skipped
        # MA20 and RSI(14) are names, but PE25倍 is a metric and its figure.
        if word is None or word.roles.get("metric") == "other":
            name = _NAME.match(self.text, end)
            if name:
                return Token("word", at, name.end(), {"metric": "other"})
        return word or Token("unknown", at, end, NO_ROLES)

    def _word(self, at: int, opening: str) -> Token | None:
        text, words = self.text, self.words
        for length in words.lengths.get(opening, (1,)):
            phrase = text[at : at + length]
            if phrase not in words.roles:
                continue
            roles, end = words.roles[phrase], at + len(phrase)
            if phrase[-1] <= "z" and _inside_word(text, end):
                continue
            if length > 1 and text[end - 1 : end + 1] in words.roles and self._overreaches(phrase, end):
                continue
            if phrase not in words.valued:
                return Token("word", at, end, roles)
            if "part" in roles:
                return Token("period", at, end, roles, whens=[When(part=roles["part"])])
            if "years_ago" in roles:
                return Token("period", at, end, roles, whens=[When(years_ago=int(roles["years_ago"]))])
            low, high = map(float, (roles.get("idiom") or roles["size"]).split())
            idiom = "idiom" in roles
            number = Number(at, end, low, high, 0, "percent", signed=idiom, change=idiom)
            return Token("number", at, end, NO_ROLES, number)
        return None

    def _overreaches(self, phrase: str, end: int) -> bool:
        """Whether the phrase takes a character of the next word and strands the rest: 就已 in 就已经."""
        if phrase[-1] <= "z" or phrase[:-1] not in self.words.roles or not self.text[end : end + 1].isalpha():
            return False
        ahead = self.words.lengths.get(self.text[end : end + 2], (1,))
        return not any(self.text[end : end + length] in self.words.roles for length in ahead)

    def _digits(self, at: int, before: list[Token]) -> Token | None:
        if _DECIMAL.match(self.text, at):
            return self._number(at, before)
        word = self._word(at, self.text[at : at + 2])
        period = read_period(self.text, at)
        if period and not (word and word.end >= period[1]):
            return Token("period", at, period[1], NO_ROLES, whens=period[0])
        return word or self._window(at) or self._no_claim(at) or self._number(at, before)

    def _no_claim(self, at: int) -> Token | None:
        match = _NO_CLAIM.match(self.text, at)
        if match is None:
            return None
        if match["code"]:
            return Token(
                "company", at, match.end(), {"company": self.companies.get(match["code"], ""), "code": ""}
            )
        return Token("word", at, match.end() - match.group().endswith(")"), {"plain": "words"})

    def _window(self, at: int) -> Token | None:
        match = _WINDOW.match(self.text, at)
        if match is None:
            return None
        length = match["days"] or match["recent"] or match.lastgroup or "?"
        return Token("window", at, match.end(), {"window": length})

    def _number(self, at: int, before: list[Token]) -> Token | None:
        number = read_digits(self.text, at)
        if number is None:
            return None
        if number.kind == "bare" and number.end - at == 4 and number.step == 1 and 1990 <= number.low <= 2060:
            closing = any("end" in token.roles.get("aspect", "") for token in before[-1:])
            return Token(
                "period", at, number.end, NO_ROLES, whens=[When(int(number.low), "FY" if closing else None)]
            )
        number = self._range(number, before) or number
        if number.kind == "count":
            return Token("word", at, number.end, {"plain": "words"})
        return Token("number", at, number.end, NO_ROLES, number)

    def _range(self, first: Number, before: list[Token]) -> Number | None:
        link = _RANGE.match(self.text, first.end)
        second = link and not read_period(self.text, link.end()) and read_digits(self.text, link.end())
        if not link or not second:
            return None
        links = {token.roles.get("link") for token in before[-4:]}
        if link["and"] and "between" not in links and not self.text.startswith("之间", second.end):
            return None
        whole = as_range(first, second)
        if whole is None or link["dash"]:
            return whole
        # "From 5 to 8" is two levels, and "up 2 to 21" a change and a level.
        moved = any("direction" in token.roles for token in before[-2:]) and whole.high > 3 * whole.low
        return None if "from" in links or moved else whole

    def _add(self, tokens: list[Token], token: Token) -> None:
        """Append, joining the pieces of one period or of one stretch of unknown text."""
        if token.kind == "unknown":
            while tokens and tokens[-1].end == token.start and _fragment(tokens[-1]):
                token.start = tokens.pop().start
        if token.kind == "period":
            for back in range(1, min(len(tokens), 3) + 1):
                piece = tokens[-back]
                if piece.kind != "period":
                    continue
                between = self.text[piece.end : token.start].strip()
                # "From Q2 to Q3" compares the two.
                compared = any(each.roles.get("link") == "from" for each in tokens[-back - 1 : -back])
                whens: list[When | None] = []
                if between in _THROUGH and not compared and (span := piece.whens[0].through(token.whens[0])):
                    whens = [span]
                elif between in _BETWEEN_PIECES:
                    whens = [first.joined(second) for first in piece.whens for second in token.whens]
                if whens and all(whens):
                    held = [piece, *tokens[len(tokens) - back + 1 :], token]
                    aspects = " ".join(each.roles.get("aspect", "") for each in held)
                    del tokens[-back:]
                    token = Token("period", piece.start, token.end, {"aspect": aspects})
                    token.whens = [when for when in whens if when]
                break
        tokens.append(token)
