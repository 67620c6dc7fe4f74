"""XML files: a parser that refuses entities, and escaping for the writers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pyexpat import ErrorString, ExpatError, XMLParserType
from typing import cast
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, fromstring
from xml.sax import saxutils

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from .inputs import File, read_bytes
from .problems import FormatError

MOST_ELEMENTS = 1_000_000
"""In a part that is kept as a tree: a VOC file, or the head of a CVAT file."""
MOST_DEPTH = 100
_BYTES_AT_ONCE = 2**21
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def new_parser() -> XMLParserType:
    """An expat parser that refuses document types, and with them all entities. It has no other handlers."""
    parser = cast(XMLParserType, DefusedXMLParser(target=object(), forbid_dtd=True).parser)
    parser.DefaultHandlerExpand, parser.ordered_attributes = None, False
    return parser


def feed(parser: XMLParserType, file: File) -> Iterator[tuple[int, int]]:
    """Parse the file, pausing after each piece with the bytes done and their total."""
    whole = read_bytes(file)
    # Editors and scripts leave blank lines above the declaration, where XML allows none.
    data = (
        re.sub(rb"\A(\xef\xbb\xbf)?(\s+)(<\?xml[^>]*>)", rb"\3\2", whole)
        if b"\n<?xml" in whole[:256]
        else whole
    )
    try:
        for start in range(0, len(data), _BYTES_AT_ONCE):
            parser.Parse(data[start : start + _BYTES_AT_ONCE], False)
            yield start, len(data)
        parser.Parse(b"", True)
        yield len(data), len(data)
    except ExpatError as error:
        raise FormatError(f"{file}, line {error.lineno}: not valid XML: {ErrorString(error.code)}.") from None
    except DefusedXmlException:
        raise FormatError(f"{file} declares a document type or entities, which are not read.") from None
    except (LookupError, ValueError) as error:
        raise FormatError(f"{file}: {error}. Save the file as UTF-8.") from None


class Tree:
    """Takes over a parser's handlers until the element that starts next has ended."""

    def __init__(self, parser: XMLParserType, file: File) -> None:
        self.root = Element("")
        self.lines: dict[Element, int] = {}
        self._parser, self._file, self._builder, self._depth = parser, file, TreeBuilder(), 0
        self._before = parser.StartElementHandler
        parser.StartElementHandler, parser.EndElementHandler = self.start, self._end
        parser.CharacterDataHandler = self._builder.data

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.lines[self._builder.start(tag, attributes)] = self._parser.CurrentLineNumber
        self._depth += 1
        if self._depth > MOST_DEPTH or len(self.lines) > MOST_ELEMENTS:
            raise FormatError(
                f"{self._file} is nested more than {MOST_DEPTH} deep, or has too many elements."
            )

    def _end(self, tag: str) -> None:
        self.root = self._builder.end(tag)
        self._depth -= 1
        if not self._depth:
            self._parser.StartElementHandler = self._before
            self._parser.EndElementHandler = self._parser.CharacterDataHandler = None


def read_tree(file: File) -> Tree:
    parser = new_parser()
    tree = Tree(parser, file)
    for _ in feed(parser, file):
        pass
    return tree


def read_root(file: File) -> Element:
    """`read_tree` without the lines, and several times faster."""
    data = read_bytes(file)
    # Without "<!", and without the zero bytes that could spell it in UTF-16, there is no document type.
    if len(data) < MOST_ELEMENTS and b"<!" not in data and b"\0" not in data:
        with suppress(ParseError, LookupError, ValueError):
            return fromstring(data)
    return read_tree(file).root


def has_root(file: File, tag: str) -> bool:
    return re.search(rb"<%s[\s>/]" % tag.encode(), read_bytes(file, 4096)) is not None


def escape(text: object) -> str:
    """For an element's text, or between double quotes."""
    if forbidden := _NOT_IN_XML.search(str(text)):
        raise FormatError(f"XML cannot hold the control character {forbidden[0]!r} in {text!r}.")
    return saxutils.escape(str(text), {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


def elements(**values: object) -> str:
    return "".join(f"<{tag}>{escape(value)}</{tag}>" for tag, value in values.items())
