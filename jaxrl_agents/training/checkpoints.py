"""Orbax checkpoints of a trainer's whole state."""

import dataclasses
from pathlib import Path

import orbax.checkpoint as ocp

from jaxrl_agents.training.trainer import History, Trainer
from jaxrl_envs.core.errors import InputError


def save_checkpoint(trainer: Trainer, directory: Path) -> None:
    """Adds a checkpoint and keeps the one before it."""
    with _manager(directory) as manager:
        contents = ocp.args.Composite(
            state=ocp.args.StandardSave(trainer.export_state()),
            history=ocp.args.JsonSave(dataclasses.asdict(trainer.history)),
        )
        # Training and scoring both move a run on, so both count.
        manager.save(trainer.history.updates + len(trainer.history.scores), args=contents)


def restore_checkpoint(trainer: Trainer, directory: Path) -> None:
    """Continues from the newest checkpoint, if there is one."""
    if not directory.exists():
        return
    with _manager(directory) as manager:
        if (latest := manager.latest_step()) is None:
            return
        wanted = ocp.args.Composite(
            state=ocp.args.StandardRestore(trainer.export_state()), history=ocp.args.JsonRestore()
        )
        try:
            restored = manager.restore(latest, args=wanted)
        except (OSError, ValueError, KeyError) as error:
            raise InputError(
                f"The checkpoint {directory / str(latest)} cannot be read. "
                f"Delete it to resume from the one before."
            ) from error
    trainer.import_state(restored.state, History(**restored.history))


def _manager(directory: Path) -> ocp.CheckpointManager:
    options = ocp.CheckpointManagerOptions(
        max_to_keep=2, enable_async_checkpointing=False, cleanup_tmp_directories=True
    )
    return ocp.CheckpointManager(directory.resolve(), options=options)
