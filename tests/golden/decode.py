"""Turns the report tools' outputs into text that can be read and compared line by line."""
import gzip
import json
import struct
from collections import defaultdict

from browser.page_data import data_of, stacks_of

GZIP_MAGIC = b"\x1f\x8b"
GMON_MAGIC = b"gmon"
HTML_START = b"<!DOCTYPE html>"


def readable(content):
    """Text stays as it is; pprof, gmon.out and the HTML report are decoded."""
    if content.startswith(GZIP_MAGIC):
        lines = pprof_lines(gzip.decompress(content))
    elif content.startswith(GMON_MAGIC):
        lines = gmon_lines(content)
    elif content.startswith(HTML_START):
        lines = html_data_lines(content.decode())
    else:
        return content.decode()
    return "".join(f"{line}\n" for line in lines)


def html_data_lines(page):
    """Only the profile in the page, and not its script or style: a line for each key or record, and one for each stack."""
    data = data_of(page)
    for key, value in data.items():
        if key == "files":
            yield from (f"file: {file['path']} side={file['side']} lines={len(file['lines'])} {file['note']}".rstrip() for file in value)
        elif isinstance(value, list) and key != "slots":
            yield from (f"{key}[{index}]: {json.dumps(item)}" for index, item in enumerate(value))
        elif key not in ("contexts", "frames", "nodes", "samples"):
            yield f"{key}: {json.dumps(value)}"
    for (side, event, slot, labels, stack), weight in sorted(stacks_of(data).items()):
        yield f"side={side} {event} slot={slot} labels={labels} {stack} {weight}"


def gmon_lines(content):
    """gprof's format, little-endian: a header, one histogram, and call-graph arcs. Empty bins are left out."""
    header_size, histogram_tag, arc_tag = 20, 0, 1
    yield f"gmon version {struct.unpack_from('<I', content, len(GMON_MAGIC))[0]}"
    # The file does not state the size of an address. The histogram's text field tells, by where it lies.
    is_32_bit = content[header_size + struct.calcsize("<B4I"):][:1].isalpha()
    address = "I" if is_32_bit else "Q"
    position = header_size

    def take(layout):
        nonlocal position
        values = struct.unpack_from(f"<{layout}", content, position)
        position += struct.calcsize(f"<{layout}")
        return values

    while position < len(content):
        (tag,) = take("B")
        if tag == histogram_tag:
            low, high, bins, rate, dimension, abbreviation = take(f"2{address}II15sc")
            dimension = dimension.rstrip(b"\0").decode()
            yield f"histogram {low:#x}-{high:#x}, {bins} bins, rate {rate}, {dimension} ({abbreviation.decode()})"
            for index, count in enumerate(take(f"{bins}H")):
                if count != 0:
                    yield f"  {low + index * (high - low) // bins:#x} {count}"
        else:
            assert tag == arc_tag, f"unknown gmon tag {tag}"
            caller, callee, count = take(f"2{address}I")
            yield f"arc {caller:#x} -> {callee:#x} {count}"


def varints(content):
    """Protobuf's variable-length integers, from an iterator of bytes."""
    value = shift = 0
    for byte in content:
        value |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0


def protobuf_fields(message):
    """Maps each field's number to its values, which are integers or bytes."""
    varint_type, bytes_type = 0, 2
    fields = defaultdict(list)
    content = iter(message)
    numbers = varints(content)
    for key in numbers:
        number, wire_type = key >> 3, key & 7
        assert wire_type in (varint_type, bytes_type), f"unexpected wire type {wire_type}"
        value = next(numbers)
        fields[number].append(value if wire_type == varint_type else bytes(next(content) for _ in range(value)))
    return fields


# pprof's profile.proto. For each message, its fields' numbers, names and kinds; a kind may be another message.
PPROF_MESSAGES = {
    "Profile": {1: "sample_type ValueType", 2: "sample Sample", 3: "mapping Mapping", 4: "location Location",
                5: "function Function", 7: "drop_frames string", 8: "keep_frames string", 9: "time_nanos number",
                10: "duration_nanos number", 11: "period_type ValueType", 12: "period number", 13: "comment string",
                14: "default_sample_type string"},
    "ValueType": {1: "type string", 2: "unit string"},
    "Sample": {1: "locations packed", 2: "values packed", 3: "label Label"},
    "Label": {1: "key string", 2: "str string", 3: "num number", 4: "num_unit string"},
    "Mapping": {1: "id number", 2: "start address", 3: "limit address", 4: "offset address", 5: "file string",
                6: "build_id string", 7: "has_functions number", 8: "has_files number", 9: "has_lines number",
                10: "has_inlines number"},
    "Location": {1: "id number", 2: "mapping number", 3: "address address", 4: "line Line", 5: "is_folded number"},
    "Line": {1: "function number", 2: "line number", 3: "column number"},
    "Function": {1: "id number", 2: "name string", 3: "system_name string", 4: "file string", 5: "start_line number"},
}
PPROF_STRING_TABLE = 6


def pprof_lines(message):
    """A line for each field of the profile, with strings in place of their indexes."""
    profile = protobuf_fields(message)
    strings = [text.decode() for text in profile.pop(PPROF_STRING_TABLE)]

    def show_value(kind, value):
        if kind == "number":
            return str(value)
        if kind == "address":
            return hex(value)
        if kind == "string":
            return json.dumps(strings[value])
        if kind == "packed":
            return str(list(varints(value)))
        return "{" + " ".join(show_fields(kind, protobuf_fields(value))) + "}"

    def show_fields(message_name, fields):
        for number, values in sorted(fields.items()):
            name, kind = PPROF_MESSAGES[message_name][number].split()
            yield from (f"{name}={show_value(kind, value)}" for value in values)

    return show_fields("Profile", profile)
