"""Letter case."""

from etlantic import functions as F
from etlantic.testing.cases import scalar

TEXTS = ["", "MiXed 1", "Straße", "ﬁn ŉ ΐ ᾳ", "İIıi", "ΟΔΟΣ ΑΣ'Α Σ ΣΣ.", "ЖΣ ΑΣ\u0300Ж ªΣ😀 ʰΣ", "ǅẞ~1ꭰᎠ𐐀"]
# Pairs that Unicode 16 and 17 added, which an engine's tables may lack.
NEW_CAPITALS, NEW_SMALLS = "\ua7cb\ua7dc\U00010d50\U00016eb8", "\u0264\u019b\U00010d70\U00016ed3"


def as_python(name, build, method, *more):
    return scalar(name, build, "string -> string", *((text, method(text)) for text in TEXTS), *more, (None, None))


CASES = [
    as_python("lower follows Unicode's default rules", F.lower, str.lower, (NEW_CAPITALS, NEW_SMALLS)),
    as_python("upper follows Unicode's default rules", F.upper, str.upper, (NEW_SMALLS, NEW_CAPITALS)),
    as_python("casefold", F.casefold, str.casefold),
    scalar("lower_unicode", F.lower_unicode, "string -> string", ("İΣ", "i̇ς"), (None, None)),
    scalar("upper_unicode", F.upper_unicode, "string -> string", ("ßa", "SSA"), (None, None)),
    scalar(
        "initcap starts a word only after a space",
        F.initcap,
        "string -> string",
        ("o'neil mc-x", "O'neil Mc-x"),
        (" a\tB  cD ", " A\tb  Cd "),
        ("ßa  ǆa ΑΣ İİ ﬁn ẞ é", "Ssa  ǅa Ας İi̇ Fin ẞ É"),
        ("", ""),
        (None, None),
    ),
    scalar(
        "capitalize",
        F.capitalize,
        "string -> string",
        ("hELLO wORLD", "Hello world"),
        ("ßa ΑΣ", "SSa ας"),
        (" A", " a"),
        ("", ""),
        (None, None),
    ),
]
