"""Print the compiler's flags for a C program or an extension that includes sparsedim.h."""

import argparse
import sysconfig

from . import get_include


def flags(cflags: bool, embed: bool) -> list[str]:
    setting = sysconfig.get_config_var
    words = [f"-I{get_include()}", f"-I{sysconfig.get_path('include')}"] if cflags else []
    if embed:
        words += [f"-L{setting('LIBDIR')}", f"-L{setting('LIBPL')}"]
        words += [f"-Wl,-rpath,{setting('LIBDIR')}", f"-lpython{setting('LDVERSION')}"]
        # Extension modules look for the interpreter's symbols in the program.
        words += [setting("LIBS"), setting("SYSLIBS"), setting("LINKFORSHARED")]
    return words


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m sparsedim", description=__doc__)
    parser.add_argument("--cflags", action="store_true", help="the include folders")
    parser.add_argument("--embed", action="store_true", help="link the Python interpreter")
    print(*flags(**vars(parser.parse_args())))
