"""The profile in an HTML report, read without a browser. libpp/output/html/data.js describes it."""
import json
import re
import string
from collections import Counter, namedtuple

LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
BASE = 32

Frame = namedtuple("Frame", "function file line is_inlined")


def unpack(text, field_count):
    numbers, number, place = [], 0, 1
    for digit in map(LETTERS.index, text):
        number += digit % BASE * place
        place *= BASE
        if digit < BASE:
            numbers.append(number)
            number, place = 0, 1
    return list(zip(*[iter(numbers)] * field_count))


def data_of(page):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', page, re.DOTALL)[1])


def frames_of(data):
    return [Frame(data["functions"][function][0], data["files"][file - 1] if file else None, line, is_inlined)
            for function, file, line, is_inlined in unpack(data["frames"], 4)]


def stacks_of(data):
    """Weights by side, event, slot, labels and stack. A frame is NAME:LINE, with ~ if inlined, and * if the cost is its own."""
    frames, nodes, contexts = frames_of(data), unpack(data["nodes"], 2), unpack(data["contexts"], 5)
    weights = Counter()
    for leaf, counted_distance, context, weight in unpack(data["samples"], 4):
        stack, node = [], leaf
        while node != 0:
            distance, frame = nodes[node][0], frames[nodes[node][1]]
            marks = "~" * frame.is_inlined + "*" * (node == leaf - counted_distance)
            stack.append(marks + frame.function + (f":{frame.line}" if frame.line else ""))
            node -= distance
        side, event, slot, is_waiting, labels = contexts[context]
        weights[side, data["events"][event]["name"] + " waiting" * is_waiting, slot, labels, ";".join(reversed(stack))] += weight
    return weights
