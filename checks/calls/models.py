"""models.py [COUNT [SEED]]: calls to random pydantic models get a diagnostic exactly if Python's jsonschema refuses them."""

import collections
import datetime
import enum
import json
import random
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Annotated, Literal, Optional, Union

from jsonschema import Draft202012Validator
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

count, seed = (list(map(int, sys.argv[1:])) + [300, 1][len(sys.argv) - 1 :])[:2]
rng = random.Random(seed)


class Unit(str, enum.Enum):
    c = "c"
    f = "f"


class Level(enum.IntEnum):
    low = 1
    high = 2


class Tree(BaseModel):
    size: int
    branches: list["Tree"] = []


# Each type comes with values that it takes, and with some that it nearly does.
LEAVES = [
    (str, ["a", "3", "[1]"]),
    (Annotated[str, Field(min_length=2, max_length=3)], ["🌍🌍", "a", "abcd"]),
    (Annotated[str, Field(pattern=r"^[A-Z]{2}\-\d+$")], ["AB-1", "ab-1"]),
    (int, [3, -7, 1.5]),
    (Annotated[int, Field(gt=0, le=10, multiple_of=2)], [2, 10, 0, 3]),
    (Annotated[float, Field(ge=0, lt=1)], [0.5, 0, 1]),
    (bool, [True, False, 1]),
    (Unit, ["c", "C"]),
    (Level, [1, 2, 3]),
    (Literal["all", 5], ["all", 5, 6]),
    (datetime.date, ["2028-02-29", "2027-02-29"]),
    (uuid.UUID, ["0b9f6c1e-8d3a-4f5b-9c7d-2e1a3b4c5d6e", "0b9f6c1e"]),
    (set[int], [[1, 2], [1, 1], [1, "2"], [1, "1"]]),
    (Tree, [{"size": 1, "branches": [{"size": 2}]}, {"size": 1, "branches": [{"size": "2"}, {}]}]),
]


def slipping(make):
    """Mostly the value; else its JSON in a string, or anything at all."""
    odd = [None, 7, "x", True, [], {}, [1], {"extra": 1}]
    return rng.choices([make(), json.dumps(make()), rng.choice(odd)], [12, 3, 1])[0]


def model_of(a, b, tag=None):
    tagged = {"kind": (Literal[tag], ...)} if tag else {}
    config = ConfigDict(extra=rng.choice(["forbid", "ignore"]))
    model = create_model(f"M{rng.getrandbits(32)}", __config__=config, **tagged, a=(a[0], ...), b=(Optional[b[0]], None))

    def make():
        fields = {key: slipping(each) for key, (_, each) in zip("ab", (a, b)) if rng.random() < 0.95}
        return {"kind": tag, **fields} if tag else fields

    return model, make


def typed(depth):
    """A type, and a function that makes values for it."""
    if depth == 0 or rng.random() < 0.4:
        kind, values = rng.choice(LEAVES)
        return kind, lambda: rng.choice(values[:1] * 2 + values)
    a, b = typed(depth - 1), typed(depth - 1)
    match rng.randrange(6):
        case 0:
            return list[a[0]], lambda: [slipping(a[1]) for _ in range(rng.randrange(3))]
        case 1:
            return dict[str, a[0]], lambda: {key: slipping(a[1]) for key in "kl"[: rng.randrange(3)]}
        case 2:
            return tuple[a[0], b[0]], lambda: [slipping(a[1]), slipping(b[1])][: rng.choice([1, 2, 2, 2])]
        case 3:
            return Union[a[0], b[0]], lambda: rng.choice([a, b])[1]()
        case 4:
            return model_of(a, b)
    x, y = model_of(a, b, "x"), model_of(b, a, "y")
    return Annotated[Union[x[0], y[0]], Field(discriminator="kind")], lambda: rng.choice([x, y])[1]()


def fault_in(case, model, result):
    validator = Draft202012Validator(case["schema"], format_checker=Draft202012Validator.FORMAT_CHECKER)
    got = json.loads(result["text"])
    was_valid, is_valid = validator.is_valid(case["value"]), validator.is_valid(got)
    counts["valid" if was_valid else "typed" if is_valid else "refused"] += 1
    if {each["code"] for each in result["diagnostics"]} != (set() if is_valid else {"schema-violation"}):
        return "the verdicts differ"
    if not all(each["argument"][0] in "ab" for each in result["diagnostics"]):
        return "a diagnostic names no argument"
    # Only JSON keeps "3" and 3 apart.
    if was_valid and case["format"] == "qwen3" and json.dumps(got) != json.dumps(case["value"]):
        return "a valid call was changed"
    try:
        if is_valid:
            model.model_validate_json(result["text"])
    except ValidationError as error:
        return f"pydantic refuses it: {error}"


cases = []
for _ in range(count):
    model, make = model_of(typed(3), typed(3))
    schema = model.model_json_schema()
    cases += [({"format": name, "schema": schema, "value": make()}, model) for name in ["qwen3", "qwen3-coder"] * 5]

checker = ["node", Path(__file__).with_name("check.mjs")]
results = json.loads(subprocess.check_output(checker, input=json.dumps([case for case, _ in cases]).encode()))
counts = collections.Counter()
faults = [(fault, case, got) for (case, model), got in zip(cases, results) if (fault := fault_in(case, model, got))]
for fault, case, result in sorted(faults, key=lambda each: len(str(each)))[:5]:
    print(fault, json.dumps(case), json.dumps(result), sep="\n  ")
print(f"{len(cases)} calls to {count} models: {dict(counts)}, {len(faults)} faults")
sys.exit(bool(faults) or len(counts) < 3)
