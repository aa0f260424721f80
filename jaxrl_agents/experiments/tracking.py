"""Weights & Biases. A thread does all the talking, so training never waits for the network."""

import hashlib
import json
import queue
import secrets
import threading
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jaxrl_agents.experiments import record
from jaxrl_agents.experiments.result import Row, RunKey
from jaxrl_agents.experiments.spec import Experiment
from jaxrl_agents.storage.files import write_text
from jaxrl_agents.storage.folder import RUN_COLUMNS, RunFolder
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.files import read_text

# Further runs wait for a place, and are then sent all at once.
MOST_OPEN = 64
# After training, how long the client may make no progress before it is left behind.
PATIENCE_SECONDS = 120.0

# The runs share one process, whose output and load would say nothing about any one of them.
_SETTINGS: dict[str, Any] = {"console": "off", "silent": True, "x_disable_stats": True}


class Tracker:
    """Logs each seed as one run. In a run folder, it remembers how far each has got."""

    def __init__(self, project: str, experiment: Experiment, path: Path | None, job: str) -> None:
        self._wandb = _client(project)
        entity, _, name = project.rpartition("/")
        self._folder = path and RunFolder(path).wandb
        self._options = {"entity": entity or None, "project": name, "dir": path, "job_type": job}
        self._document = record.describe(experiment)
        self._projects: dict[str, Any] = {}
        if self._folder and (self._folder / "sent.json").exists():
            try:
                self._projects = json.loads(read_text(self._folder / "sent.json"))
            except json.JSONDecodeError:
                raise InputError(
                    f"{self._folder}/sent.json is damaged. Delete it to log anew."
                ) from None
        self._sent = self._projects.setdefault(project, {"id": secrets.token_hex(8), "steps": {}})

        self._queue: queue.SimpleQueue[list[Row] | None] = queue.SimpleQueue()
        self._open: dict[RunKey, Any] = {}
        self._waiting: dict[RunKey, dict[int, Row]] = {}
        self._logged: dict[RunKey, int] = {}
        self._error: Exception | None = None
        self._active = time.monotonic()
        self._thread = threading.Thread(target=self._work, name="wandb", daemon=True)
        self._thread.start()

    def send(self, rows: Iterable[Row]) -> None:
        """Each row has its run, its step and what to log there. Repeats are skipped."""
        self._queue.put(list(rows))

    def close(self) -> None:
        self._queue.put(None)
        self._active = time.monotonic()
        while self._thread.is_alive() and time.monotonic() - self._active < PATIENCE_SECONDS:
            self._thread.join(0.1)
        if self._thread.is_alive() or self._error:
            cause = str(self._error or "it does not answer").rstrip(".")
            again = " The same command again sends the rest." if self._folder else ""
            warnings.warn(f"Not all was logged to W&B: {cause}.{again}", stacklevel=2)

    def _work(self) -> None:
        try:
            while (rows := self._queue.get()) is not None:
                for row in rows:
                    run = (row["algorithm"], row["task"], row["seed"])
                    done = self._logged.get(run, self._sent["steps"].get(self._id(run), -1))
                    if row["step"] > done:
                        self._waiting.setdefault(run, {}).setdefault(row["step"], {}).update(row)
                for run in sorted(self._waiting, key=lambda run: run not in self._open):
                    if run in self._open or len(self._open) < MOST_OPEN:
                        self._log(run)
            for run in [*self._open, *self._waiting]:
                if run in self._waiting:
                    self._log(run)
                if run in self._open:
                    self._finish(run, exit_code=255)  # What W&B shows as killed.
            self._remember()
        except Exception as error:  # Whatever the client raises must not end the training.
            self._error = error

    def _log(self, run: RunKey) -> None:
        first = 0
        if run not in self._open:
            self._open[run] = self._start(run)
            # After a crash, W&B may know of later steps than the folder does.
            first = self._open[run].step
        for step, row in sorted(self._waiting.pop(run).items()):
            if step >= first:
                values = {
                    k: x for k, x in row.items() if k not in (*RUN_COLUMNS, "step") and x == x
                }
                self._open[run].log(values, step=step, commit=True)
            self._logged[run], self._active = step, time.monotonic()
        self._logged[run] = max(self._logged[run], first - 1)
        if self._logged[run] >= self._document["envs"][run[1]]["steps"]:
            self._finish(run, exit_code=0)

    def _start(self, run: RunKey) -> Any:
        if not self._logged:
            self._remember()
        algorithm, task, seed = run
        entry = dict(self._document["envs"][task])
        agent = self._document["algorithms"][algorithm] | entry.pop("algorithms")[algorithm]
        config = dict(zip(RUN_COLUMNS, run, strict=True))
        config |= {"agent": agent, "env": entry, "eval": self._document["eval"]}
        return self._wandb.init(
            id=self._id(run),
            name=f"{algorithm} on {task}, seed {seed}",
            group=f"{algorithm} on {task}"[:128],
            config=config,
            resume="allow",
            reinit="create_new",
            settings=self._wandb.Settings(**_SETTINGS),
            **self._options,
        )

    def _finish(self, run: RunKey, exit_code: int) -> None:
        # A step counts as sent only now that the client has let go of it.
        self._open.pop(run).finish(exit_code)
        self._sent["steps"][self._id(run)], self._active = self._logged[run], time.monotonic()

    def _remember(self) -> None:
        if self._folder and (self._logged or self._waiting):
            write_text(json.dumps(self._projects), self._folder / "sent.json")

    def _id(self, run: RunKey) -> str:
        return hashlib.sha256(repr((self._sent["id"], *map(str, run))).encode()).hexdigest()[:16]


def _client(project: str) -> Any:
    """The `wandb` module, once it is clear that logging can start."""
    try:
        import wandb
    except ImportError:
        raise InputError("W&B needs its extra: pip install 'jaxrl-agents[wandb]'.") from None
    parts = project.split("/")
    if len(parts) > 2 or not all(parts) or set(project) & set("\\#?%:,") or len(parts[-1]) > 128:
        raise InputError(
            f"A W&B project is NAME or TEAM/NAME, without \\ # ? % : or a comma, not {project!r}."
        )
    if wandb.setup().settings.mode == "online" and wandb.run is None:
        try:
            known = wandb.login(verify=False, prompt=False)
        except wandb.Error as error:
            raise InputError(f"Cannot log in to W&B: {error}") from None
        if not known:
            raise InputError("W&B has no key. Run `wandb login`, or set WANDB_MODE=offline.")
    return wandb
