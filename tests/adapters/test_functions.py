"""What sync and LlamaIndex's cache can see of a length function."""

import os
import subprocess
import sys

from markdown_it.common.utils import unescapeAll

from crumbsplit.adapters.digests import describe

WITH_A_SET = """
from crumbsplit.adapters.digests import describe
STOP = {"the", "a", "of", "and", "to"}
print(describe(lambda text: sum(word not in STOP | {"or", "in"} for word in text.split())))
"""


def test_a_set_has_the_same_digest_in_every_process():
    command = [sys.executable, "-c", WITH_A_SET]
    runs = [subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": s}) for s in "12"]
    assert runs[0] == runs[1]


def test_a_function_that_calls_a_library_is_taken_to_have_changed():
    def length(text):
        return len(unescapeAll(text))

    assert describe(length) != describe(length)
