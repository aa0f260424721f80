"""`jaxrl solve`."""

import json
import sys
import textwrap
from pathlib import Path

from jaxrl_agents.experiments import solving
from jaxrl_agents.storage.files import write_text, write_whole
from jaxrl_envs.core.errors import InputError


def solve(
    file: Path,
    policy: str | None,
    polish: bool | None,
    seed: int,
    out: Path | None,
    picture: Path | None,
    as_json: bool,
) -> None:
    if picture is not None and picture.suffix.lower() != ".png":
        raise InputError(f"The picture is a PNG, so --picture must end in .png, not {picture}.")
    if out is not None and out.suffix.lower() == ".png":
        raise InputError(f"--out is the solution as text. For a picture, use --picture {out}.")
    if out is not None and out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite the instance, {file}.")
    found = solving.solve(file, policy, polish, seed)
    # Files first, as a pipe may close while it prints.
    if out is not None:
        write_text(found.text, out)
    if picture is not None:
        import imageio.v3 as imageio

        with write_whole(picture) as stream:
            imageio.imwrite(stream, found.picture(), extension=".png")
    print(f"Solved by {found.method}.", file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps({"cost": found.cost, "solution": found.solution}))
    else:
        print(f"Cost: {found.cost}")
        for label, row in found.rows.items():
            print(textwrap.fill(f"{label}: {' '.join(map(str, row))}", 100, subsequent_indent="  "))
