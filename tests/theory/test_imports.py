"""Formulas need no heavy library."""

import subprocess
import sys


def test_a_loss_loads_no_heavy_library():
    code = (
        "import sys, collapsetheory as ct; ct.srg(ct.DUFM(4, 11)).loss;"
        "print({'torch', 'sympy', 'matplotlib', 'networkx', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
