from crumbsplit.markdown.patterns import compile_pattern, with_atomic_rounds


def test_a_possessive_group_gives_back_its_failed_round():
    assert compile_pattern("((?!c).)++").match("abc")[0] == "ab"


def test_only_possessive_groups_are_made_atomic():
    assert with_atomic_rounds(r"(a(?:b[)(])*+\)){2,}+(c)*") == r"(?>(a(?>(?:b[)(]))*+\))){2,}+(c)*"
