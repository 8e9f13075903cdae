"""Compiling consumers against the installed package."""

import os
import subprocess
import sys

COMPILER = [*os.environ.get("CC", "cc").split(), "-O2"]
# An embedded interpreter finds its environment through PATH.
ENVIRONMENT = os.environ | {
    "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
}


def run(*command, environment=ENVIRONMENT):
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def flags(*options):
    return run(sys.executable, "-m", "sparsedim", *options).split()


def build_program(folder, *arguments):
    program, strict = folder / "program", ["-Wall", "-Wextra", "-Werror", "-pthread"]
    run(*COMPILER, *strict, *arguments, *flags("--cflags", "--embed"), "-lm", "-o", program)
    return program
