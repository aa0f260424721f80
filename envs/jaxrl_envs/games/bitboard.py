"""Sets of cells as the bits of 32-bit words, which need no x64 mode."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array, lax

from jaxrl_envs.core.bits import bit, union, unpack


class Bits(struct.PyTreeNode):
    """64 cells. The two words may be arrays, and then broadcast like any other."""

    low: Array
    high: Array

    @classmethod
    def of(cls, value: Any) -> "Bits":
        """A constant, or an array of them."""
        whole: Any = np.asarray(value, np.uint64)
        return cls(whole.astype(np.uint32), (whole >> np.uint64(32)).astype(np.uint32))

    @classmethod
    def at(cls, cell: Array) -> "Bits":
        """One cell, or none if it is not from 0 to 63."""
        return cls(bit(cell), bit(cell - 32))

    @classmethod
    def stack(cls, boards: Sequence["Bits"]) -> "Bits":
        return jax.tree.map(lambda *words: jnp.stack(words), *boards)

    def __and__(self, other: "Bits") -> "Bits":
        return Bits(self.low & other.low, self.high & other.high)

    def __or__(self, other: "Bits") -> "Bits":
        return Bits(self.low | other.low, self.high | other.high)

    def __xor__(self, other: "Bits") -> "Bits":
        return Bits(self.low ^ other.low, self.high ^ other.high)

    def __invert__(self) -> "Bits":
        return Bits(~self.low, ~self.high)

    def __getitem__(self, index: Any) -> "Bits":
        return Bits(jnp.asarray(self.low)[index], jnp.asarray(self.high)[index])

    def __int__(self) -> int:
        return int(self.high) << 32 | int(self.low)

    def rotate(self, cells: int | np.ndarray) -> "Bits":
        """Every cell moved up by a constant, and round from 63 to 0."""
        swapped, by = np.asarray(cells) % 64 >= 32, (np.asarray(cells) % 32).astype(np.uint32)
        if swapped.ndim:
            low, high = (
                jnp.where(swapped, self.high, self.low),
                jnp.where(swapped, self.low, self.high),
            )
        else:
            low, high = (self.high, self.low) if swapped else (self.low, self.high)
        return Bits(low << by | high >> (32 - by), high << by | low >> (32 - by))

    def only(self, condition: Array | np.ndarray) -> "Bits":
        """These cells where `condition` holds, and otherwise none."""
        return Bits(jnp.where(condition, self.low, 0), jnp.where(condition, self.high, 0))

    def any(self) -> Array:
        return (self.low | self.high) != 0

    def count(self) -> Array:
        return jnp.int32(lax.population_count(self.low) + lax.population_count(self.high))

    def union(self) -> "Bits":
        """Over the last axis."""
        return Bits(union(self.low), union(self.high))

    def words(self) -> Array:
        return jnp.stack([self.low, self.high])

    def flags(self) -> Array:
        """[64, ...] of bool."""
        return unpack(self.words(), 32).reshape(64, *jnp.shape(self.low))


def landing(offsets: Any) -> Bits:
    """On an 8 × 8 board, where a step of each of `offsets`, [..., 2], can end."""
    origins = np.stack(np.divmod(np.arange(64), 8), -1) - np.asarray(offsets)[..., None, :]
    return from_flags(((origins >= 0) & (origins < 8)).all(-1))


def from_flags(flags: Any) -> Bits:
    """A constant from [..., 64] of bool."""
    return Bits.of((np.uint64(flags) << np.arange(64, dtype=np.uint64)).sum(-1))


def stride(offsets: Any) -> np.ndarray:
    """The change in a cell's number."""
    return np.asarray(offsets) @ np.array([8, 1])


def step(cells: Bits, offsets: Any) -> Bits:
    """`cells` moved by each of `offsets`, without those that leave the board."""
    return cells.rotate(stride(offsets)) & landing(offsets)


def slide(cells: Bits, through: Bits, offsets: Any) -> Bits:
    """`cells`, and all that repeated steps reach within `through` (Kogge and Stone's fill)."""
    through &= landing(offsets)
    for steps in (1, 2, 4):
        cells |= through & cells.rotate(steps * stride(offsets))
        through &= through.rotate(steps * stride(offsets))
    return cells


def fingerprint(words: Array) -> Array:
    """A 64-bit hash of an array of words, as [2]. Games find repeated positions with it."""
    # Each place has a salt and an odd multiplier of its own, in each half of the hash.
    salt, odd = np.random.RandomState(0).randint(2**32, size=(2, 2, words.size), dtype=np.uint32)
    x = words.ravel() ^ salt
    for multiplier in (odd | 1, np.uint32(0x85EBCA6B), np.uint32(0xC2B2AE35)):
        x = (x ^ x >> 16) * multiplier
    return (x ^ x >> 16).sum(-1)
