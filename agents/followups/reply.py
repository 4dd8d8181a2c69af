"""A reply read from top to bottom, since a heading or a retraction changes what its neighbours mean."""

import re
import textwrap
from typing import Literal

from agents.followups import blocks, prose, wording
from agents.followups.fields import Asked, asked_in, key_of
from agents.roster import Desk, Roster
from storage.frozen import Frozen

# Each is far above what a model writes. Requests come last, so a longer reply keeps its end.
LONGEST_REPLY = 100_000
LONGEST_QUESTION = 600
MOST_REQUESTS = 100

_THOUGHT = re.compile(r"<(/?)(?:think|thinking|thought|reasoning|scratchpad|思考)>", re.IGNORECASE)
_STRUCK = re.compile(r"(?<!~)~~[^~\n]{1,600}~~(?!~)|<!--[^<>]{0,2000}-->")
_TAG = re.compile(r"<(\w{1,20})>([^<>]{1,600})</\1>")
_BULLET = re.compile(r"(?:[-*+•·●▪]|[(（]?\d{1,2}[.)、）](?!\d)|[①-⑩]|[一二三四五六]、)\s*(?:\[ \]\s*)?")
_FIELD = re.compile(r"[\"']?([\w -]{1,20}?)[\"']?\s?[:：=]\s*(.*)")
_NEXT_FIELD = re.compile(r"[，,；;|]\s?(?=(?:问题|任务|状态|question|task|status)[:：=])", re.IGNORECASE)
_ITEM = re.compile(
    r"(?:@|to |for |ask |[给致请] ?)?(?:[【\[（(]([^】\]）)]{1,40})[】\]）)][:：]?"
    r"|(.{1,40}?)(?:[:：]| [-–] |—+|→|[-=]>|(?<=[组师员控]) ))\s*(.+)",
    re.IGNORECASE,
)
_ITEM_NAMED_LAST = re.compile(r"(.+?) ?(?:[(（]|→|->|——) ?@?([^()（）]{2,30})[)）]?")
_NEXT_ITEM = re.compile(r"[；;] ?(?=[\w ]{2,20}[:：])")
_SENTENCE = re.compile(r"(?<=[。！？；!?;])|(?<=[a-z%)]\.)(?<!e\.g\.)\s")


class Request(Frozen):
    desk: Desk | Literal["unknown"]
    question: str
    # The colleague as the reply names them, for `Roster.match`.
    name: str


class Reply:
    def __init__(self, text: str, roster: Roster) -> None:
        self._roster = roster
        # Each request, and whether it was laid out as one rather than said in a sentence.
        self._found: list[tuple[Request, bool]] = []
        # Where the latest block or list begins in `_found`: what "ignore the above" takes back.
        self._latest = 0
        self._fresh = True
        self._section: Literal["plain", "asking", "void"] = "plain"
        self._fields: dict[str, str] = {}
        self._indent = 0
        self._before = ""
        self._well_formed = self._doubtful = self._unreadable = False
        text = _STRUCK.sub("", _without_thoughts(text)[-LONGEST_REPLY:])
        for part in blocks.split(_TAG.sub(_as_field, text)):
            if isinstance(part, blocks.Block):
                self._read_block(part)
                continue
            for line in part.splitlines():
                self._read_line(line)
            self._close_fields()

    def requests(self) -> list[Request]:
        # A sentence beside a list usually announces it.
        listed = {request.desk for request, laid_out in self._found if laid_out}
        merged: list[Request] = []
        for request, laid_out in self._found:
            if laid_out or request.desk not in listed:
                twin = next((n for n, other in enumerate(merged) if self._same(request, other)), None)
                if twin is None:
                    merged.append(request)
                elif len(request.question) > len(merged[twin].question):
                    merged[twin] = request
        return merged

    def unread(self) -> bool:
        laid_out = self._well_formed or any(laid_out for _, laid_out in self._found)
        return self._unreadable or (self._doubtful and not laid_out)

    def _same(self, one: Request, other: Request) -> bool:
        if one.desk != other.desk:
            return False
        short, long = sorted((_gist(one), _gist(other)), key=len)
        # Near spellings are not enough: 应收 and 应付 differ by one character.
        return short == long or (len(short) >= 6 and short in long)

    def _read_block(self, block: blocks.Block) -> None:
        self._fresh = True
        if self._section != "void":
            keys = [key_of(key) for key in re.findall(r"(\w{1,20})\W?[:：]", block.source)]
            listed = any(wording.ASKING.search(key) for key in keys)
            if block.value:
                self._well_formed |= listed
                self._read_value(block.value, listed=self._section == "asking" and not listed)
            else:
                self._unreadable |= listed or any(wording.WHO.fullmatch(key) for key in keys)
        self._section, self._fresh = "plain", True

    def _read_value(self, value: object, *, listed: bool = False) -> None:
        for asked in asked_in(value, self._roster, listed):
            question = asked.question[:LONGEST_QUESTION]
            if asked.name:
                self._add(asked, laid_out=True)
            elif not (_is_empty(question) or self._read_item(question, asking=True)):
                said = prose.read_sentence(question, "", self._roster).asked
                self._unreadable |= not said
                for each in said:
                    self._add(each, laid_out=True)

    def _read_line(self, raw: str) -> None:
        line = raw.replace("**", "").strip().lstrip("> ")
        if not line:
            return
        if line.startswith(("```", "~~~")):
            self._close_fields()
            return
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        indent = len(raw) - len(raw.lstrip()) + (bullet.end() if bullet else 0)
        if self._read_fields(line, indent, opens=bool(bullet)):
            return
        if line.startswith("|"):
            self._read_row([cell.strip() for cell in line.strip("|").split("|")])
        elif not line.lower().startswith("[x]") and not (bullet and self._section == "void"):
            item = len(line) <= LONGEST_QUESTION and self._read_item(line, asking=self._section == "asking")
            if not item:
                self._read_prose(line, in_list=bool(bullet))

    def _read_fields(self, line: str, indent: int, *, opens: bool) -> bool:
        """Take a line of YAML, or of anything like it, which a YAML parser would refuse."""
        field = _FIELD.fullmatch(line)
        key = key_of(field[1]) if field else ""
        known = any(keys.fullmatch(key) for keys in (wording.WHO, wording.WHAT))
        if self._fields and not known and indent > self._indent:
            last = next(reversed(self._fields))
            self._fields[last] = f"{self._fields[last]} {line}"[:LONGEST_QUESTION]
            return True
        complete = all(any(map(keys.fullmatch, self._fields)) for keys in (wording.WHO, wording.WHAT))
        if not field or key in self._fields or (complete and (opens or known)) or indent < self._indent:
            self._close_fields()
        if not field or not (known or (self._fields and not opens and field[2] and len(self._fields) < 12)):
            self._close_fields()
            return False
        if (
            not self._fields
            and not wording.WHO.fullmatch(key)
            and (not field[2] or key in ("请求", "request"))
        ):
            return False
        self._indent = indent
        for part in _NEXT_FIELD.split(line, maxsplit=3):
            if pair := _FIELD.fullmatch(part):
                self._fields[key_of(pair[1])] = pair[2].lstrip("|>-")
        return True

    def _close_fields(self) -> None:
        fields, self._fields = self._fields, {}
        if fields and self._section != "void":
            value = {key: text.split(" # ")[0].strip("\"' ") for key, text in fields.items()}
            self._read_value(value, listed=self._section == "asking")

    def _read_row(self, cells: list[str]) -> None:
        keys = [key_of(cell) for cell in cells]
        if any(map(wording.WHO.fullmatch, keys)) and any(map(wording.WHAT.fullmatch, keys)):
            self._section = "void" if self._section == "void" else "asking"
        elif not any(wording.FINISHED.search(cell) for cell in cells):
            name = next((cell for cell in cells[:4] if self._roster.desk_of(cell, exact=True)), cells[0])
            question = max((cell for cell in cells if cell != name), key=len, default="")
            self._read_item(f"{name}：{question}"[:LONGEST_QUESTION], asking=self._section == "asking")

    def _read_item(self, line: str, *, asking: bool) -> bool:
        """Take a line such as "风控：评估诉讼损失"."""
        first, *others = _NEXT_ITEM.split(line)
        names = (re.split("[:：]", part)[0] for part in (first, *others))
        if others and all(self._roster.desk_of(name, exact=True) for name in names):
            taken = [self._read_item(part, asking=asking) for part in (first, *others)]
            return any(taken)
        last = _ITEM_NAMED_LAST.fullmatch(line) if asking else None
        if last and self._roster.desk_of(last[2], exact=True) and not _ITEM.fullmatch(last[1]):
            line = f"{last[2]}：{last[1]}"
        item = _ITEM.fullmatch(line)
        if not item:
            return False
        name, question = (item[1] or item[2]).strip(), item[3]
        person = prose.is_person(name)
        if self._roster.desk_of(re.sub(r"[(（].*", "", name), exact=True):
            asks = wording.IMPERATIVE.search(question) or (person and question.endswith(("?", "？")))
            if not (asking or asks):
                return False
        elif not (asking and person and len(name) <= (24 if name.isascii() else 7)) or wording.ASKING.search(
            name
        ):
            return False
        if self._section != "void" and not wording.DEFERRED.search(question):
            self._add(Asked(name, question), laid_out=True)
        return True

    def _read_prose(self, line: str, *, in_list: bool) -> None:
        label, _, rest = line.replace("：", ":", 1).partition(":")
        asks = len(line) <= LONGEST_QUESTION and _section_after(f"{label}:", False) == "asking"
        if asks and self._read_item(rest.strip(), asking=True):
            return
        # JSON escaped as if it were a string.
        self._unreadable |= '{\\"' in line
        sentences = [
            piece
            for sentence in _SENTENCE.split(line)
            for piece in (
                textwrap.wrap(sentence, LONGEST_QUESTION) if sentence[LONGEST_QUESTION:] else [sentence]
            )
            if piece.strip()
        ]
        for sentence in sentences:
            retracts = self._retract(sentence)
            label, colon, _ = sentence.replace("：", ":").partition(":")
            count = len(self._found)
            if not (colon and _section_after(f"{label}:", retracts) == "void"):
                reading = prose.read_sentence(sentence, self._before, self._roster)
                self._doubtful |= reading.doubtful and not retracts
                for asked in reading.asked:
                    self._add(asked, laid_out=in_list)
            self._before = "" if sentence.endswith((":", "：")) else sentence
            if not in_list:
                self._section = _section_after(sentence, retracts)
                self._fresh = True
            elif self._section == "asking" and len(self._found) == count and prose.is_person(label):
                self._doubtful = True

    def _retract(self, sentence: str) -> bool:
        """Take back what the sentence withdraws, or calls a mere example."""
        merely = re.search(
            r"只是|仅[为是供作]|\b(?:just|only|merely)\b", sentence
        ) and wording.EXAMPLE.search(sentence)
        if not (merely or wording.WITHDRAWN.search(sentence)) or wording.OF_THE_COMPANY.search(sentence):
            return False
        ahead = wording.FORWARD.search(sentence) or sentence.rstrip().endswith((":", "："))
        pointed = wording.BACKWARD.search(sentence) and not re.match(r"\W*(?:以下|下面|下列)", sentence)
        if (ahead and not wording.REPLACED.search(sentence)) or not pointed:
            return False
        withdrawal = re.split(r"改为|改成|改请|换成|instead", sentence)[0]
        named = {self._roster.desk_of(m[0]) for m in prose.mentions_in(withdrawal, self._roster)}
        kept = [entry for entry in self._found if entry[0].desk not in named]
        self._found = kept if len(kept) < len(self._found) else self._found[: self._latest]
        self._latest = len(self._found)
        return True

    def _add(self, asked: Asked, *, laid_out: bool) -> None:
        question = " ".join(asked.question[:LONGEST_QUESTION].split())
        name = " ".join(asked.name[:LONGEST_QUESTION].split())
        empty = laid_out and (_is_empty(question) or wording.PLACEHOLDER.search(name))
        if empty or not question or len(self._found) >= MOST_REQUESTS:
            return
        if self._fresh:
            self._latest, self._fresh = len(self._found), False
        # A lone surrogate, which JSON can spell, could not be stored.
        name, question = (text.encode(errors="ignore").decode() for text in (name, question))
        desk = self._roster.desk_of(name)
        self._found.append((Request(desk=desk or "unknown", question=question, name=name), laid_out))


def _section_after(sentence: str, retracts: bool) -> Literal["plain", "asking", "void"]:
    sentence = sentence.strip()
    heading = sentence.endswith((":", "：")) or (len(sentence) <= 30 and sentence[-1] not in "。.!！?？；;")
    if not heading and not wording.FORWARD.search(sentence):
        return "plain"
    # In "上一轮已完成，新的请求如下：" the last clause is the heading.
    last = re.split(r"[，,]", sentence)[-1]
    void = (
        wording.EXAMPLE.search(last)
        or wording.WITHDRAWN.search(last)
        or (wording.CLOSED.search(last) and not re.search(r"分析已|analysis", last, re.IGNORECASE))
    )
    if (void or wording.DEFERRED.search(sentence)) and not retracts and not wording.REPLACED.search(last):
        return "void"
    return "asking" if wording.ASKING.search(sentence) else "plain"


def _is_empty(question: str) -> bool:
    return any(words.search(question) for words in (wording.PLACEHOLDER, wording.NOTHING, wording.FINISHED))


def _gist(request: Request) -> str:
    question = request.question.replace(request.name, "").lower()
    return re.sub(rf"{wording.POLITE_ZH}|一下|的|\b(?:please|the)\b|[\W_]", "", question)


def _as_field(tag: re.Match[str]) -> str:
    known = wording.WHO.fullmatch(tag[1]) or wording.WHAT.fullmatch(tag[1])
    return f"\n{tag[1]}: {tag[2].strip()}\n" if known and "{" not in tag[2] else tag[0]


def _without_thoughts(text: str) -> str:
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _THOUGHT.finditer(text):
        if not thinking:
            # Some servers put the opening tag in the prompt, so the reply has only the closing one.
            if tag[1]:
                kept.clear()
            else:
                kept.append(text[position : tag.start()])
        position, thinking = tag.end(), not tag[1]
    return "\n".join(kept if thinking else [*kept, text[position:]])
