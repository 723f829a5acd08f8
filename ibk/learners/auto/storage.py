"""A fitted model as a flat dictionary of plain arrays, with names such as "member0/kernel/curves"."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ibk.core.arrays import Array
from ibk.learners.auto.cells import Cells
from ibk.learners.auto.encoding import Encoding
from ibk.learners.auto.kernel import Kernel
from ibk.learners.auto.member import Member
from ibk.learners.auto.plan import DISTANCES
from ibk.learners.auto.solving import Solution

Arrays = dict[str, Array]


def flattened(**parts: Any) -> Arrays:
    """The arrays of all the parts, named part/array. Each part is a dictionary or a named tuple of arrays."""
    return {
        f"{prefix}/{name}": np.array(array, order="C")
        for prefix, part in parts.items()
        for name, array in (part if isinstance(part, dict) else part._asdict()).items()
    }


def section(arrays: Mapping[str, Array], prefix: str) -> Arrays:
    """One part of what `flattened` made."""
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(prefix + "/")}


def member_arrays(index: int, member: Member) -> Arrays:
    """The arrays of one member, named by its place in the ensemble."""
    arrays = flattened(kernel=member.kernel.parameters, cells=member.cells, solution=member.solution)
    return {f"member{index}/{name}": array for name, array in arrays.items()}


def stored_member(arrays: Mapping[str, Array], index: int, encoding: Encoding) -> Member:
    """The member that `member_arrays` stored."""
    own = section(arrays, f"member{index}")
    kernel = Kernel(DISTANCES[str(arrays["views"][index])](encoding), section(own, "kernel"))
    return Member(kernel, Cells(**section(own, "cells")), Solution(**section(own, "solution")))
