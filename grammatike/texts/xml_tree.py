"""XML as a tree whose elements know their lines. No other file is ever opened for it."""

import html
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..inputs import InputError

LINE = " line"  # an attribute that no document can have
_DEEPEST = 200
_LONGEST_ENTITY = 20  # characters, so that no file grows much as it is read


def parse(text: str, name: str) -> Element:
    """Names are in lower case, without their prefixes."""
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
    depth = 0

    def refuse(problem: str) -> InputError:
        return InputError(f"{name}, line {parser.CurrentLineNumber + blank_lines}: {problem}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > _DEEPEST:
            raise refuse(f"its elements are nested over {_DEEPEST} deep. Check that it is an edition.")
        line = {LINE: str(parser.CurrentLineNumber + blank_lines)}
        builder.start(_local(tag), {_local(key): value.strip() for key, value in attributes.items()} | line)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(_local(tag))

    def declare(entity: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value and not is_parameter and (len(value) > _LONGEST_ENTITY or "&" in value):
            raise refuse(f"the entity {entity} stands for more than a few letters. Expand it, with xmllint --noent.")

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = declare
    parser.SkippedEntityHandler = lambda entity, is_parameter: builder.data(html.unescape(f"&{entity};"))
    try:
        parser.Parse(text.lstrip().encode(errors="replace").decode(), True)
    except expat.ExpatError as error:
        raise refuse(f"this is not well-formed XML ({expat.ErrorString(error.code)}). Correct it.") from None
    return builder.close()


def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()
