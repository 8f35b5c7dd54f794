"""A query itself takes milliseconds, so what a script waits for is the start. These shorten it."""

import threading
from functools import partial
from typing import Any, get_args

from typer.core import TyperCommand, TyperGroup


class QuickCommand(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _quickened(super().get_params(ctx))


class QuickGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _quickened(super().get_params(ctx))


def _quickened(parameters: list[Any]) -> list[Any]:
    """Typer validates every value with Pydantic, whose import is a quarter of a query. Plain ones need none of it.

    This leans on Typer's insides. Where those are not as expected, it validates as usual.
    """
    for parameter in parameters:
        if not parameter.required and hasattr(parameter, "type_descriptor"):
            vars(parameter).setdefault(
                "process_value", partial(_plain_or_validated, parameter, parameter.process_value)
            )
    return parameters


def _plain_or_validated(parameter: Any, validate: Any, context: Any, value: Any) -> Any:
    kind = getattr(parameter.type_descriptor, "annotation", None)
    if value is None or value == ():
        return () if parameter.multiple or parameter.nargs == -1 else None
    if parameter.callback is None:
        if value is parameter.default or kind in (str, list[str]) or value in get_args(kind):
            return value
        if kind is int and value.isascii() and value.isdigit():
            return int(value)
    return validate(context, value)


def prepare_colours() -> None:
    """OpenCV spends 50 ms on tables at its first Lab conversion. Another core can do that during the imports."""
    import cv2
    import numpy as np

    threading.Thread(target=cv2.cvtColor, args=(np.zeros((1, 1, 3), np.uint8), cv2.COLOR_BGR2Lab)).start()
