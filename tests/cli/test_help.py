import re

from wakeduel.cli.sweep import sweep
from wakeduel.lab.sweeps.spec import Spec


def test_the_help_of_sweep_lists_every_key():
    listing = re.search(r"keys are (.*?)\.", sweep.__doc__, re.DOTALL)[1]
    assert set(re.findall(r"\w+", listing)) - {"and"} == set(Spec._fields)
