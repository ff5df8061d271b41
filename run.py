"""Runs a command in the project's environment, creating it first if need be:  python run.py ask "Who directed Babe?"

It needs only the standard library, and never removes a package. Every command passes through it, so what only
installing needs is imported there.
"""

# pathlib takes as long to import as the rest of this file takes to run.
import os
import sys
import zlib

WINDOWS = os.name == "nt"
ROOT = os.path.dirname(os.path.realpath(__file__))
VENV = os.path.join(ROOT, ".venv")
PROGRAMS = os.path.join(VENV, "Scripts" if WINDOWS else "bin")
PYTHON = os.path.join(PROGRAMS, "python.exe" if WINDOWS else "python")
UV = os.path.join(PROGRAMS, "uv.exe" if WINDOWS else "uv")
STAMP = os.path.join(VENV, ".ready")


def main(command):
    if not command:
        print('Usage: ./run COMMAND...   such as: ./run ask "Who directed Babe?"', file=sys.stderr)
        return 2
    if sys.version_info < (3, 11):  # noqa: UP036
        return "qa-agent needs Python 3.11 or later. Install it and try again."
    if not is_ready() and (failure := prepare()):
        return failure
    # Modules are compiled as they are first used, which is far quicker than compiling them all when installed.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["VIRTUAL_ENV"] = VENV
    os.environ["PATH"] = PROGRAMS + os.pathsep + os.environ.get("PATH", "")
    try:
        return run(command)
    except OSError as error:
        print(f"Cannot run {command[0]}: {error.strerror}. Try: ./run qa-agent --help", file=sys.stderr)
        return 127


def run(command):
    import signal

    if not WINDOWS:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
        os.execvp(command[0], command)
    # Windows cannot replace a process, so this one waits, and leaves Ctrl-C to the command.
    import shutil
    import subprocess

    process = subprocess.Popen([shutil.which(command[0]) or command[0], *command[1:]])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return process.wait()


def read(path):
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def write_stamp(text):
    with open(STAMP, "w", encoding="utf-8") as file:
        file.write(text)


def wanted_stamp():
    requirements = read(os.path.join(ROOT, "pyproject.toml")) + read(os.path.join(ROOT, "constraints.txt"))
    return f"{ROOT} {zlib.crc32(requirements.encode())}"


def is_ready():
    return read(STAMP) == wanted_stamp() and os.path.exists(PYTHON)


def prepare():
    """Create or update .venv. Returns a message if that fails."""
    import subprocess

    try:
        os.makedirs(VENV, exist_ok=True)
        with open(os.path.join(VENV, ".preparing"), "w") as lock:
            wait_for(lock)
            if not is_ready():
                print("Setting up .venv (once)...", file=sys.stderr, flush=True)
                install(lock)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "strerror", None) or "the installer failed"
        return f"Could not set up .venv: {cause}. Check the network and the free space, then run the command again."
    return None


def wait_for(lock):
    if not WINDOWS:
        import fcntl

        return fcntl.flock(lock, fcntl.LOCK_EX)
    import msvcrt

    while True:
        try:
            return msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
        except OSError:  # It gives up after ten seconds.
            continue


def install(lock):
    import glob
    import subprocess
    import venv

    def call(*command, **options):
        # Children hold the lock too, so one that outlives us cannot race the next attempt.
        inherited = [] if WINDOWS else [lock.fileno()]
        options.setdefault("stdout", sys.stderr)
        return subprocess.run(command, cwd=ROOT, pass_fds=inherited, stdin=subprocess.DEVNULL, text=True, **options)

    # An interrupted install may have left half a package, and a moved folder has scripts with the old path.
    before = read(STAMP)
    reinstall = bool(before) and not (before.startswith(f"{ROOT} ") and os.path.exists(PYTHON))
    write_stamp("interrupted")
    if not os.path.exists(PYTHON):
        for broken_link in glob.glob(os.path.join(glob.escape(PROGRAMS), "python*")):
            os.unlink(broken_link)
        venv.create(VENV, symlinks=not WINDOWS)

    pip = [sys.executable, "-m", "pip"]
    if reinstall or not os.path.exists(UV):
        if call(*pip, "--version", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode:
            call(PYTHON, "-m", "ensurepip", check=True, stdout=subprocess.DEVNULL)
            pip[0] = PYTHON
        flags = ["--quiet", "--disable-pip-version-check", "--root-user-action=ignore", "--force-reinstall"]
        call(*pip, "--python", PYTHON, "install", *flags, "-c", "constraints.txt", "uv", check=True)

    pip_settings = call(*pip, "config", "list", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
    arguments = ["--quiet", "--python", PYTHON, "-c", "constraints.txt", "-e", ".[all]", "--group", "dev"]
    if reinstall:
        arguments.append("--reinstall")
    call(UV, "pip", "install", *arguments, env=with_mirror(pip_settings), check=True)
    write_stamp(wanted_stamp())


def with_mirror(pip_settings):
    """The environment for uv, which does not read pip's settings, where a company's mirror is usually named."""
    import re

    environment = dict(os.environ)
    mirrors = dict(re.findall(r"^(\S+)\.index-url='(.+)'$", pip_settings, re.MULTILINE))
    mirror = mirrors.get(":env:") or mirrors.get("install") or mirrors.get("global")
    if mirror and not {"UV_INDEX_URL", "UV_DEFAULT_INDEX"} & environment.keys():
        environment["UV_DEFAULT_INDEX"] = mirror
    return environment


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
