"""Creates or updates .venv for ./run, with the standard library alone. It never removes a package."""

import fcntl
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON, UV, READY = VENV / "bin" / "python", VENV / "bin" / "uv", VENV / ".ready"


def prepare(stamp: str) -> None:
    VENV.mkdir(exist_ok=True)
    with (VENV / ".preparing").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = READY.read_text().strip() if READY.exists() else None
        if before == stamp and PYTHON.exists():
            return
        print("Setting up .venv (once)...", flush=True)
        # An interrupted install may have left half a package, and a moved folder has scripts with the old path.
        doubtful = before is not None and not (before.startswith(f"{ROOT} ") and PYTHON.exists())
        READY.write_text("interrupted\n")
        if not PYTHON.exists():
            for stale in (VENV / "bin").glob("python*"):
                stale.unlink()
            venv.create(VENV, symlinks=True)
        # Children hold the lock too, so one that outlives us cannot race the next attempt.
        install(doubtful, lock.fileno())
        READY.write_text(f"{stamp}\n")


def install(again: bool, lock: int) -> None:
    def call(*command: object, **options: object) -> subprocess.CompletedProcess:
        return subprocess.run(list(map(str, command)), cwd=ROOT, pass_fds=[lock], **options)

    pip = [sys.executable, "-m", "pip"]
    if again or not UV.exists():
        if call(*pip, "--version", capture_output=True).returncode:
            call(PYTHON, "-m", "ensurepip", check=True, stdout=subprocess.DEVNULL)
            pip[0] = str(PYTHON)
        quietly = ("--quiet", "--disable-pip-version-check", "--root-user-action=ignore")
        call(
            *pip,
            "--python",
            PYTHON,
            "install",
            *quietly,
            "--force-reinstall",
            "-c",
            "constraints.txt",
            "uv",
            check=True,
        )

    # uv does not read pip's settings, which is where a company's mirror is usually named.
    environment = dict(os.environ)
    listed = call(*pip, "config", "list", capture_output=True, text=True).stdout
    mirrors = dict(re.findall(r"^(\S+)\.index-url='(.+)'$", listed, re.MULTILINE))
    mirror = mirrors.get(":env:") or mirrors.get("install") or mirrors.get("global")
    if mirror and not {"UV_INDEX_URL", "UV_DEFAULT_INDEX"} & environment.keys():
        environment["UV_DEFAULT_INDEX"] = mirror
    options = ["--reinstall"] if again else []
    wanted = ("-c", "constraints.txt", "-e", ".[all]", "--group", "dev", "pip")
    call(UV, "pip", "install", "--quiet", "--python", PYTHON, *options, *wanted, env=environment, check=True)


if __name__ == "__main__":
    try:
        prepare(sys.argv[1])
    except KeyboardInterrupt:
        sys.exit(130)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "strerror", None) or "the installer failed"
        sys.exit(f"Could not set up .venv: {cause}. Check the network and the free space, then run the command again.")
