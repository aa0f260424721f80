"""Job-shop scheduling by dispatching."""

from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.formats.shops import MAX_JOBS, MAX_MACHINES, MAX_OPERATIONS, read_shop
from jaxrl_envs.combinatorial.problem import FileProblem
from jaxrl_envs.core.canvas import GREY, INK, PALETTE, Canvas
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import below, derive, permutations
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Dict, Discrete, Nodes


class JobShopInstance(struct.PyTreeNode):
    """Each operation's machine and duration: whole numbers, [jobs, operations]."""

    machines: Array
    durations: Array


class JobShopState(struct.PyTreeNode):
    """A partial schedule.

    Attributes:
        starts: [jobs, operations], or −1.
        progress: [jobs]; how many of its operations are scheduled.
        job_free, machine_free: [jobs] and [machines]; when each one's last operation ends.
        work: the durations of all operations that are not scheduled.
        longest: the longest duration, and at least 1. It is the observation's unit of time.
    """

    machines: Array
    durations: Array
    starts: Array
    progress: Array
    job_free: Array
    machine_free: Array
    work: Array
    longest: Array
    makespan: Array
    time: Array


class JobShop(FileProblem):
    """An action is a job. Its next operation starts as soon as the job and its machine are free.

    An operation goes after all that its machine has so far, so some order of actions gives an
    optimal schedule. Rewards sum to −`makespan`. An illegal action ends the episode, and the other
    operations then count as done one after another. Random jobs visit every machine once, as
    Taillard's do. A file is in his format or the OR-Library's.
    """

    num_jobs: int = setting(20, "To schedule.", at_least=1, at_most=MAX_JOBS)
    num_machines: int = setting(10, "Also a job's operations.", at_least=1, at_most=MAX_MACHINES)
    max_duration: int = setting(
        99, "Durations are uniform from 1 to this.", at_least=1, at_most=10_000
    )

    @property
    def max_steps(self) -> int:
        return self.num_jobs * self.num_machines

    @property
    def observation_space(self) -> Dict:
        shape, horizon = (self.num_jobs, self.num_machines), self.max_steps + 1.0
        return Dict(
            {
                "durations": Nodes(0.0, 1.0, shape),
                "machines": Box(0, self.num_machines - 1, shape, "int32"),
                "progress": Box(0, self.num_machines, shape[:1], "int32"),
                "job_free": Box(0.0, horizon, shape[:1]),
                "machine_free": Box(0.0, horizon, shape[1:]),
            }
        )

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.num_jobs)

    @property
    def score_range(self) -> tuple[float, float] | None:
        if self.file or min(self.num_jobs, self.num_machines) < 3:
            return None
        # Rough fits, in mean durations, to random play and to optimal schedules.
        few, many = sorted([self.num_jobs, self.num_machines])
        mean = (self.max_duration + 1) / 2
        return -mean * (1.5 * many + 1.7 * few), -mean * (many + 0.6 * few * few / many)

    def validate(self) -> None:
        super().validate()
        if self.max_steps > MAX_OPERATIONS:
            raise InputError(
                f"A job shop may have {MAX_OPERATIONS:,} operations, not {self.max_steps:,}."
            )

    def draw(self, key: Array) -> JobShopInstance:
        shape = self.num_jobs, self.num_machines
        durations = 1 + below(derive(key, 1), shape, self.max_duration)
        return JobShopInstance(permutations(derive(key, 0), shape), durations)

    def read(self, path: Path) -> dict[str, Any]:
        arrays: Any = read_shop(path)
        jobs, machines = arrays[0].shape
        instances = JobShopInstance(*(x[None] for x in arrays))
        return {"num_jobs": jobs, "num_machines": machines, "instances": instances}

    def reset_to(self, key: Array, instance: JobShopInstance) -> JobShopState:
        shape = self.num_jobs, self.num_machines
        self.check_shapes(instance, machines=shape, durations=shape)
        durations = jnp.asarray(instance.durations, jnp.int32)
        return JobShopState(
            machines=jnp.asarray(instance.machines, jnp.int32),
            durations=durations,
            starts=jnp.full(shape, -1, jnp.int32),
            progress=jnp.zeros(self.num_jobs, jnp.int32),
            job_free=jnp.zeros(self.num_jobs, jnp.int32),
            machine_free=jnp.zeros(self.num_machines, jnp.int32),
            work=durations.sum(),
            longest=durations.max(initial=1),
            makespan=jnp.int32(0),
            time=jnp.int32(0),
        )

    def step(self, key: Array, state: JobShopState, action: Array) -> tuple[JobShopState, Outcome]:
        job = jnp.clip(jnp.int32(action), 0, self.num_jobs - 1)
        legal = (job == action) & (state.progress[job] < self.num_machines)
        operation = jnp.minimum(state.progress[job], self.num_machines - 1)
        machine, duration = state.machines[job, operation], state.durations[job, operation]
        start = jnp.maximum(state.job_free[job], state.machine_free[machine])
        end, jobs = start + duration, legal & (jnp.arange(self.num_jobs) == job)
        machines = legal & (jnp.arange(self.num_machines) == machine)
        makespan = jnp.where(legal, jnp.maximum(state.makespan, end), state.makespan + state.work)
        reward = jnp.float32(state.makespan - makespan)
        row = jnp.where(legal, job, self.num_jobs)
        state = state.replace(
            starts=state.starts.at[row, operation].set(start, mode="drop"),
            progress=state.progress + jobs,
            job_free=jnp.where(jobs, end, state.job_free),
            machine_free=jnp.where(machines, end, state.machine_free),
            work=state.work - legal * duration,
            makespan=makespan,
            time=state.time + legal,
        )
        over = ~legal | (state.time == self.max_steps)
        return state, Outcome(reward, over, jnp.array(False), {"makespan": makespan})

    def observe(self, state: JobShopState) -> dict[str, Array]:
        unit = 1 / jnp.float32(state.longest)
        return {
            "durations": jnp.minimum(state.durations * unit, 1),
            "machines": state.machines,
            "progress": state.progress,
            "job_free": state.job_free * unit,
            "machine_free": state.machine_free * unit,
        }

    def action_mask(self, state: JobShopState) -> Array:
        return state.progress < self.num_machines

    def render(self, state: JobShopState, width: int = 480) -> np.ndarray:
        """A Gantt chart, with a row for each machine and a colour and number for each job."""
        starts, machines, durations = map(
            np.asarray, (state.starts, state.machines, state.durations)
        )
        busiest = max(
            durations.sum(1).max(), np.bincount(machines.ravel(), durations.ravel()).max()
        )
        span, row = max(int(state.makespan), busiest, 1), 0.5 / self.num_machines
        canvas = Canvas((-0.07, 1.04), (-0.57, 0.02), width)
        for machine in range(self.num_machines):
            y, size = -(machine + 0.5) * row, min(0.6 * row, 0.025)
            canvas.line([(0, y), (1, y)], 0.001, GREY)
            canvas.text((-0.035, y), f"M{machine}", size, INK)
        for job, operation in np.argwhere(starts >= 0):
            length = durations[job, operation] / span
            x, y = (
                starts[job, operation] / span + length / 2,
                -(machines[job, operation] + 0.5) * row,
            )
            color = PALETTE[job % len(PALETTE)]
            canvas.rectangle(np.array([x, y]), (max(length - 0.002, length / 2), 0.8 * row), color)
            if length > 0.02 and row > 0.02:
                canvas.text((x, y), str(job), 0.015, INK if color == PALETTE[6] else "white")
        for share in (0, 0.5, 1):
            canvas.text((share, -0.535), f"{share * span:.0f}", 0.025, INK)
        return canvas.pixels()
