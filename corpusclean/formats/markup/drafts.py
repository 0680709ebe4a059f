"""What a draft is, in every translators' format and tool: a translation that nobody confirmed."""

import re
from collections.abc import Mapping

from corpusclean.ledger import Finding

FUZZY = Finding("fuzzy", "tgt")

# A mark's name, the values that make a draft, and those that make none. The first row that has a
# say decides, so a tool's own status comes before the standard's, which it may not keep current.
_TABLE = (
    # gettext's flag, and the column in Weblate's and Pootle's CSV
    ("fuzzy", "true|yes|1|fuzzy", ""),
    # Trados: ConfirmationLevel, in SDLXLIFF and as a property in TMX
    ("conf", "draft|rejected.*", "translated|approved.*"),
    # memoQ: mq:status
    (
        "status",
        "notstarted|(partially)?edited|pretranslated|assembledfromfragments|machinetranslated"
        "|rejected|autojoined|autosplit.*",
        ".*confirmed|proofread",
    ),
    # Phrase: m:confirmed is the step of the workflow that confirmed the segment
    ("confirmed", "0|false", "[1-9][0-9]*|true"),
    # XLIFF 1.2 and 2. A match or a machine's translation keeps its qualifier after it is edited.
    ("approved", "", "yes"),
    ("state", "(x-)?(new|initial|needs[-_].*|draft|rejected|fuzzy)", "reviewed|signed-off|final"),
    ("state-qualifier", "rejected-.*", ""),
    ("state", "", "translated"),
    ("state-qualifier", "fuzzy-match|id-match|leveraged-mt|(mt|tm)-suggestion", ""),
    ("approved", "no", ""),
    # Trados again, for a segment without a level
    ("origin", "n?mt|adaptive-mt", ""),
)


def is_draft(marks: Mapping[str, str]) -> bool:
    """By a segment's attributes, flags or columns, named without a prefix."""
    for name, drafts, finished in _TABLE:
        if value := marks.get(name, "").strip().lower():
            if re.fullmatch(drafts, value):
                return True
            if re.fullmatch(finished, value):
                return False
    return False
