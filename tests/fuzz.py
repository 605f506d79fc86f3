"""Coverage-guided fuzzing with the guarantees as the oracle: make fuzz"""

import logging
import sys

import atheris

with atheris.instrument_imports(include=["crumbsplit"]):
    from crumbsplit import Chunker, LimitError
    from tests import generate, guarantees, properties


class Choices:
    def __init__(self, data):
        self.data = atheris.FuzzedDataProvider(data)

    def randint(self, low, high):
        return self.data.ConsumeIntInRange(low, high)

    def choice(self, values):
        return self.data.PickValueInList(values)


def check(data):
    choices = Choices(data)
    chunker = Chunker(**generate.random_options(choices))
    text = generate.random_markdown(choices)
    at = choices.randint(0, len(text))
    text = text[:at] + choices.data.ConsumeBytes(60).decode(errors="ignore") + text[at:]
    try:
        properties.scanner_is_exact(text)
        guarantees.check_all(text, chunker)
        properties.dedup_is_sound(text, min_chars=choices.choice([0, 20, 120]))
    except LimitError:
        pass
    except Exception:
        print(repr(text), chunker.options)
        raise


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
