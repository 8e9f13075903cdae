"""Importing, configuration, and the examples in the docs."""

import doctest
import os
import re

import pytest

import sparsedim as sd
from sparsedim._kernels.primitives import SUPPORTED_ISAS
from tests.helpers import ROOT, run_python


def test_the_import_loads_only_what_coding_needs():
    done = run_python("""
        import sys, sparsedim as sd
        later = ("sparsedim.bases", "sparsedim.expansion", "pywt", "tqdm", "sklearn", "matplotlib")
        print(any(name in sys.modules for name in later))
        print(sd.bases.__name__)
    """)
    assert done.stdout.split() == ["False", "sparsedim.bases"]


@pytest.mark.parametrize("isa", ["", *SUPPORTED_ISAS])
def test_the_instruction_set_can_be_forced(isa):
    done = run_python(
        "import sparsedim as sd; sd.show_config()", env=os.environ | {"SPARSEDIM_ISA": isa}
    )
    assert f"instruction set: {isa or SUPPORTED_ISAS[-1]} " in done.stdout


def test_an_unknown_instruction_set_is_refused():
    done = run_python("import sparsedim", env=os.environ | {"SPARSEDIM_ISA": "mmx"})
    assert "SPARSEDIM_ISA is 'mmx', but this CPU runs only baseline" in done.stderr


def public_objects(module):
    for name in module.__all__:
        value = getattr(module, name)
        yield from public_objects(value) if isinstance(value, type(sd)) else [value]


PUBLIC = [each for module in (sd, sd.plot, sd.sklearn, sd.dask) for each in public_objects(module)]


@pytest.mark.parametrize(
    ("adapter", "needed"), [("plot", "matplotlib"), ("sklearn", "sklearn"), ("dask", "dask")]
)
def test_an_adapter_without_its_extra_names_it(adapter, needed):
    done = run_python(f"import sys; sys.modules[{needed!r}] = None; import sparsedim.{adapter}")
    assert f"Install the extra sparsedim[{adapter}]" in done.stderr


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_docstrings_exist_and_their_examples_run(public):
    assert public.__doc__
    for test in doctest.DocTestFinder().find(public, module=False, globs={}):
        assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_the_examples_in_the_docs_run(page):
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(test).failed == 0
