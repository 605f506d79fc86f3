import pytest

from crumbsplit import Chunker, OptionError


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        ({}, (800, 1500, 2500, 200)),
        ({"max_size": 1000}, (320, 600, 1000, 80)),
        ({"target_size": 300}, (160, 300, 500, 40)),
        ({"min_size": 100}, (100, 1500, 2500, 200)),
        ({"min_size": 3000}, (3000, 3000, 3000, 240)),
        ({"max_size": 1000, "min_size": 900}, (900, 900, 1000, 80)),
        ({"max_size": 1000, "target_size": 200}, (200, 200, 1000, 80)),
        ({"max_size": 1}, (0, 1, 1, 0)),
    ],
)
def test_sizes_left_out_scale_and_are_clamped(given, sizes):
    options = Chunker(**given).options
    assert (options.min_size, options.target_size, options.max_size, options.inline_size) == sizes


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"min_size": 900, "max_size": 500}, OptionError, "lower min_size or raise max_size"),
        ({"target_size": 900, "max_size": 500}, OptionError, "lower target_size"),
        ({"target_size": 900, "chunk_size": 500}, OptionError, "raise chunk_size"),
        ({"max_size": 0}, OptionError, "max_size must be at least 1"),
        ({"overlap": 3000}, OptionError, "lower overlap"),
        ({"flush_level": 7}, OptionError, "flush_level must be from 0 to 6"),
        ({"dedup": "fuzzy"}, OptionError, "dedup must be one of 'off', 'exact'"),
        ({"oversized": "cut"}, OptionError, "oversized must be one of"),
        ({"dedup_window": 0}, OptionError, "dedup_window"),
        ({"length_function": str.__len__}, OptionError, "needs max_size or target_size"),
        ({"page_marker": "("}, OptionError, "re.escape"),
        ({"page_marker": "x*"}, OptionError, "matches empty text"),
        ({"max_size": "100"}, TypeError, "max_size must be int"),
        ({"max_size": True}, TypeError, "max_size must be int"),
        ({"bind": "no"}, TypeError, "bind must be bool"),
        ({"length_function": 5}, TypeError, "length_function must be a function"),
    ],
)
def test_wrong_options_fail_at_once(given, error, message):
    with pytest.raises(error, match=message):
        Chunker(**given)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda chunker: chunker.split(b"text"), "Decode it first"),
        (lambda chunker: chunker.split("text", source=3), "source must be str"),
        (lambda chunker: chunker.split("text", breadcrumbs="Guide"), "put it in a list"),
        (lambda chunker: chunker.split_pages("text"), "put it in a list"),
        (lambda chunker: chunker.split_pages(["a", None]), r"pages\[1\] must be str"),
    ],
)
def test_wrong_input_types_fail(call, message):
    with pytest.raises(TypeError, match=message):
        call(Chunker())
