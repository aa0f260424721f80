"""Settings are defined once, on a dataclass. Files, flags and validation derive from that."""

import dataclasses
import functools
import numbers
import operator
import os
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

import jax
import numpy as np

from jaxrl_envs.core.errors import InputError, unknown

T = TypeVar("T")

_BOUNDS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "at_most": operator.le,
}


def setting(
    default: Any,
    doc: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Any:
    """A dataclass field with its meaning and range.

    A float is a pytree leaf, so it can be vmapped and changed without recompiling. Every other
    setting is static.
    """
    bounds = {"above": above, "at_least": at_least, "at_most": at_most}
    metadata = {name: bound for name, bound in bounds.items() if bound is not None}
    return dataclasses.field(
        default=default,
        metadata={**metadata, "doc": doc, "pytree_node": isinstance(default, float)},
    )


def redefault(owner: Any, name: str, default: Any) -> Any:
    """For a subclass: the setting `name` of `owner`, with another default."""
    return dataclasses.field(
        default=default, metadata=dict(owner.__dataclass_fields__[name].metadata)
    )


def loaded() -> Any:
    """A field for arrays that `make` reads from a file. They are leaves, and no setting."""
    return dataclasses.field(default=None, repr=False, metadata={"loaded": True})


def setting_fields(owner: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(owner) if "loaded" not in field.metadata]


def settings_of(owner: Any) -> dict[str, Any]:
    """The settings of a dataclass instance, by name."""
    return {field.name: getattr(owner, field.name) for field in setting_fields(owner)}


def loaded_of(owner: Any) -> dict[str, Any]:
    """What has been read from files into a dataclass instance, by name."""
    names = (field.name for field in dataclasses.fields(owner) if "loaded" in field.metadata)
    return {name: getattr(owner, name) for name in names if getattr(owner, name) is not None}


@typing.overload
def configure(base: type[T], changes: Mapping[str, Any]) -> T: ...
@typing.overload
def configure(base: T, changes: Mapping[str, Any]) -> T: ...
def configure(base: Any, changes: Mapping[str, Any]) -> Any:
    """`base` with `changes` applied, and every setting converted to its type and checked.

    A nested setting is reached by a mapping or by a dotted name such as `network.memory`.
    """
    cls: Any = base if isinstance(base, type) else type(base)
    fields = {field.name: field for field in setting_fields(cls) if field.init}
    values = {name: _current(base, field) for name, field in fields.items()}
    for path, value in changes.items():
        name, _, rest = str(path).partition(".")
        if name not in fields or (rest and not dataclasses.is_dataclass(values[name])):
            raise unknown(f"{cls.__name__} setting", path, _paths(values))
        change = {rest: value} if rest else value
        nested = dataclasses.is_dataclass(values[name]) and isinstance(change, Mapping)
        values[name] = configure(values[name], change) if nested else change

    for name, field in fields.items():
        label = f"{cls.__name__} setting {name!r}"
        if values[name] is dataclasses.MISSING:
            raise InputError(f"{label} is required.")
        if _hints(cls)[name] is float and "doc" in field.metadata and type(field.default) is int:
            raise InputError(f"{label} needs the default {field.default}.0 to be a pytree leaf.")
        if dataclasses.is_dataclass(field.default) and isinstance(values[name], Mapping):
            values[name] = configure(field.default, values[name])
        values[name] = convert(label, values[name], _hints(cls)[name])
        _check_bounds(label, values[name], field.metadata)
    return cls(**values, **({} if base is cls else loaded_of(base)))


def convert(label: str, value: Any, kind: Any) -> Any:
    """`value` as a `kind`, from the forms that people type: `5e6` is an int, `3e-4` a float."""
    if isinstance(value, jax.core.Tracer):
        return value.astype(np.float32) if kind is float else value
    if kind is float and isinstance(value, np.ndarray | jax.Array):
        return value.astype(np.float32)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        if not isinstance(value, kind):
            raise InputError(f"{label} must be a {kind.__name__} or its settings, not {value!r}.")
        return configure(value, {})
    if choices := _choices(kind):
        if value in choices or (isinstance(value, type) and type in typing.get_args(kind)):
            return value
        raise unknown(f"value for {label}:", value, map(str, choices))
    if kind == tuple[int, ...]:
        value = value.split(",") if isinstance(value, str) else value
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(convert(label, item, int) for item in items)
    if kind is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    if kind in (int, float) and isinstance(value, bool | np.bool_):
        raise InputError(f"{label} must be a number, not {value}.")
    if type(value) is not kind and not (kind is float and isinstance(value, numbers.Real)):
        value = _parse(label, value, kind)
    return np.float32(value) if kind is float else value


def _parse(label: str, value: Any, kind: Any) -> Any:
    import pydantic  # Slow to load, and settings that have their type already never get here.

    config = pydantic.ConfigDict(arbitrary_types_allowed=True)
    try:
        if kind is int and isinstance(value, str):
            value = pydantic.TypeAdapter(float).validate_python(value)
        return pydantic.TypeAdapter(kind, config=config).validate_python(value)
    except pydantic.ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Input ").split(", ")[0]
        raise InputError(f"{label} {cause}, not {value!r}.") from None


def _choices(kind: Any) -> tuple[Any, ...]:
    """The values of `Literal[...]`, or of `Literal[...] | type` where a class will also do."""
    options = typing.get_args(kind)
    literal = options[0] if options[1:] == (type,) else kind
    return typing.get_args(literal) if typing.get_origin(literal) is Literal else ()


def _check_bounds(label: str, value: Any, metadata: Mapping[str, Any]) -> None:
    if isinstance(value, jax.core.Tracer) or value is None:
        return
    if getattr(value, "dtype", None) == np.float32 and not np.isfinite(value).all():
        raise InputError(f"{label} must be finite, not {value!s}.")
    for name, holds in _BOUNDS.items():
        if name in metadata and not np.all(holds(np.asarray(value), metadata[name])):
            bound = f"{name.replace('_', ' ')} {metadata[name]:,}"
            raise InputError(f"{label} must be {bound}, not {value!s}.")


def _current(base: Any, field: dataclasses.Field[Any]) -> Any:
    if not isinstance(base, type):
        return getattr(base, field.name)
    factory = field.default_factory
    return field.default if factory is dataclasses.MISSING else factory()


def _paths(values: Mapping[str, Any]) -> list[str]:
    nested = {name: value for name, value in values.items() if dataclasses.is_dataclass(value)}
    return [*values, *(f"{name}.{sub}" for name in nested for sub in settings_of(nested[name]))]


@functools.cache
def _hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls)
