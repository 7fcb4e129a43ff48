"""Finding treebank files and reading their sentences."""

import os
import re
from pathlib import Path
from typing import NamedTuple, NoReturn
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from ..inputs import InputError, read_bytes, unreadable

FILE_LIMIT_MB = 50
FOLDER_LIMIT_MB = 500
_GREEK_LETTER = re.compile("[\u0386-\u03ce\u1f00-\u1ffc]")
_EXPORT = "Use Ancient Greek Dependency Treebank XML, as Perseids or Arethusa saves it."


class Node(NamedTuple):
    """The attributes of a <word>; a missing one is empty."""

    id: str
    form: str
    lemma: str
    postag: str
    relation: str
    head: str
    artificial: str
    insertion_id: str


class Sentence(NamedTuple):
    id: str
    nodes: list[Node]
    is_machine_parsed: bool


def find_files(path: Path) -> list[tuple[str, Path]]:
    """Each file to read, after the name that its slugs begin with."""
    try:
        files = sorted(_files(path, ".xml")) if path.is_dir() else []
        if not files and (_files(path, ".conllu") if path.is_dir() else path.suffix.lower() == ".conllu"):
            raise InputError(f"{path} is CoNLL-U, whose Universal Dependencies scheme cannot be converted. {_EXPORT}")
        if not path.is_dir():
            return [(path.stem, path)]
        size = sum(file.stat().st_size for file in files)
    except OSError as error:
        raise unreadable(error.filename, error) from error
    if not files:
        raise InputError(f"{path} holds no .xml file. Name a treebank file, or the folder that has them.")
    if size > FOLDER_LIMIT_MB * 1_000_000:
        raise InputError(f"The XML in {path} is over the limit of {FOLDER_LIMIT_MB} MB. Name a smaller folder.")
    return [(file.relative_to(path).with_suffix("").as_posix(), file) for file in files]


def _files(folder: Path, suffix: str) -> list[Path]:
    def fail(error: OSError) -> NoReturn:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if name.lower().endswith(suffix) and not name.startswith(".")]
    return [file for file in files if file.is_file()]


class _Collector(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.sentences: list[Sentence] = []
        self.in_sentence = False

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        tag = name.rpartition(":")[2]
        if tag == "sentence":
            self.in_sentence = True
            name = attrs.get("id", "").strip() or str(len(self.sentences) + 1)
            self.sentences.append(Sentence(name, [], attrs.get("analysis") == "auto"))
        elif tag == "word" and self.in_sentence:
            self.sentences[-1].nodes.append(Node(*[attrs.get(key, "").strip() for key in Node._fields]))

    def endElement(self, name: str) -> None:
        if name.rpartition(":")[2] == "sentence":
            self.in_sentence = False


def read_sentences(path: Path) -> list[Sentence]:
    data = read_bytes(path, FILE_LIMIT_MB)
    collector = _Collector()
    parser = DefusedExpatParser(forbid_dtd=True)
    parser.setContentHandler(collector)
    try:
        parser.feed(data)  # whole, since expat rereads a long attribute for each piece that it spans
        parser.close()
    except SAXParseException as error:
        raise InputError(
            f"{path}, line {error.getLineNumber()}: broken XML ({error.getMessage()}). Mend it, or export it again."
        ) from error
    except DefusedXmlException as error:
        raise InputError(f"{path} declares a DTD or entities, which are unsafe. Remove its <!DOCTYPE>.") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{path} is in an encoding that cannot be read ({error}). Save it as UTF-8.") from error
    forms = [node.form for sentence in collector.sentences for node in sentence.nodes if node.form]
    if not forms:
        raise InputError(f"{path} is not a treebank: it has no <sentence> with a <word form=...>. {_EXPORT}")
    # By its letters, since xml:lang is often absent or left at the editor's default.
    words = [form for form in forms if form[0].isalpha()]
    if 2 * sum(bool(_GREEK_LETTER.search(word)) for word in words) < len(words):
        raise InputError(f"{path} is not in Greek letters: it may be a Latin treebank, or Beta Code. {_EXPORT}")
    return collector.sentences
