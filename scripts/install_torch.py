"""Install torch without its gigabytes of CUDA libraries on a Linux machine that has no GPU."""

import importlib.util
import shutil
import subprocess
import sys

_CPU_BUILD = "torch==2.13.0+cpu"
_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def main() -> None:
    if sys.platform != "linux" or shutil.which("nvidia-smi") or importlib.util.find_spec("torch"):
        return
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--retries", "1", _CPU_BUILD]
    print("Installing the CPU build of torch...", flush=True)
    # pip's own configuration may already offer the build, as on a machine behind a mirror.
    for source in ([], ["--index-url", _CPU_INDEX]):
        if subprocess.run([*install, *source], capture_output=True).returncode == 0:
            return
    print("No CPU build could be had, so the default build of torch (several GB) will be used.")


if __name__ == "__main__":
    main()
