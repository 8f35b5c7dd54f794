"""Who a person is: build, hair and clothes."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from .canvas import Colour

COLOURS: dict[str, Colour] = {
    "black": (34, 31, 30), "grey": (128, 126, 124), "white": (226, 229, 230), "navy": (84, 46, 30),
    "blue": (178, 98, 42), "denim": (134, 98, 70), "beige": (142, 176, 198), "brown": (44, 70, 108),
    "red": (44, 40, 196), "green": (66, 142, 48), "yellow": (52, 202, 232), "orange": (34, 122, 232),
    "purple": (146, 58, 116), "pink": (176, 142, 234), "teal": (146, 142, 30), "olive": (54, 104, 96),
}  # fmt: skip
TROUSER_COLOURS = ("black", "grey", "navy", "denim", "beige", "brown", "olive", "white", "blue")
SKINS = ((168, 192, 232), (140, 172, 218), (108, 146, 196), (74, 108, 156), (52, 74, 112))
HAIRS = ((24, 24, 28), (30, 42, 62), (40, 66, 104), (92, 156, 192), (160, 160, 164), (36, 72, 146))


@dataclass(frozen=True)
class Person:
    """Made by `person`."""

    seed: int
    top: Colour
    bottom: Colour
    accent: Colour  # the stripes, or the shirt under an open jacket
    shoes: Colour
    skin: Colour
    hair: Colour
    pattern: Literal["plain", "striped", "jacket"]
    legwear: Literal["trousers", "shorts", "skirt"]
    bag: Literal["backpack", "shoulder"] | None
    bag_colour: Colour
    long_sleeves: bool
    long_hair: bool
    height: float  # 1 is an average adult
    build: float


def person(seed: int, **chosen: Any) -> Person:
    """Somebody drawn by lot. Any field may be chosen; colours by name: `person(1, top="red", bottom="blue")`.

    A chosen top is plain, long-sleeved and under no bag, and a chosen bottom is trousers, unless those are chosen too.
    Among many people some look alike, as in a real crowd: choose colours where a test needs them far apart.
    """
    rng = np.random.default_rng([seed, 1])

    def pick(options: Any) -> Any:
        return options[rng.integers(len(options))]

    def vary(colour: Colour, spread: float = 9) -> Colour:
        return tuple(np.clip(np.multiply(colour, rng.uniform(0.85, 1.1)) + rng.normal(0, spread, 3), 8, 245).tolist())

    drawn = Person(
        seed=seed,
        top=vary(pick(list(COLOURS.values()))),
        bottom=vary(COLOURS[pick(TROUSER_COLOURS)], 4),
        accent=vary(COLOURS[pick(("white", "white", "black", "grey", "yellow", "red", "blue"))], 4),
        shoes=vary(COLOURS[pick(("black", "black", "brown", "white"))], 3),
        skin=vary(pick(SKINS), 2),
        hair=vary(pick(HAIRS), 2),
        pattern=pick(("plain", "plain", "striped", "jacket")),
        legwear=pick(("trousers",) * 5 + ("shorts", "skirt")),
        bag=pick((None, None, None, "backpack", "shoulder")),
        bag_colour=vary(pick(list(COLOURS.values()))),
        long_sleeves=bool(rng.random() < 0.7),
        long_hair=bool(rng.random() < 0.35),
        height=rng.uniform(0.93, 1.06),
        build=rng.uniform(0.92, 1.18),
    )
    if "top" in chosen:
        drawn = replace(drawn, pattern="plain", long_sleeves=True, bag=None)
    if "bottom" in chosen:
        drawn = replace(drawn, legwear="trousers")
    coloured = {"top", "bottom", "accent", "shoes", "skin", "hair", "bag_colour"}
    named = {field: COLOURS[name] for field, name in chosen.items() if field in coloured and isinstance(name, str)}
    return replace(drawn, **chosen | named)
