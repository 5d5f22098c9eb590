"""The words and spellings by which people say what a column holds."""

import re
from collections.abc import Sequence

# Values, as patterns that both Arrow and `re` understand.
MISSING_IN_SMALL_LETTERS = r"^(|na|n/a|#n/a|nan|null|none|-|\?)$"
MISSING = f"(?i){MISSING_IN_SMALL_LETTERS}"
NUMBER = r"^[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$"
DATE = r"^\d{4}[-/.]\d\d?([-/.]\d\d?|$)|^\d\d?[-/.]\w+[-/.]\d{4}|^\w+ \w+,? \d{4}\b"
# A number as a spreadsheet shows it, such as 1,234.50 or 12%. Only Arrow understands this one.
FORMATTED_NUMBER = r"^[(\-+]?[$€£]?\s?\d[\d,.'\x{2019}\s\x{a0}\x{202f}]*[%$€£)]?$"
NULL_WORD = r"(?i)^(null|none|nan|na|n/a|#n/a|<na>|nil|undefined|\\N)$"  # an id, but perhaps none
SURELY_A_COMMENT = r"\s*[#%]([#%\s]|$|[^,;\t]*: )"  # and no row with an id such as #tag
FOR_A_LINK = "\\+|pos|positive|trust|trusts|friend|ally|like|likes|link|edge"
AGAINST_A_LINK = (
    "-|neg|negative|distrust|distrusts|foe|enemy|dislike|dislikes|non?.?link|non?.?edge"
)
YES = rf"(?i)^(true|t|yes|y|wahr|vrai|{FOR_A_LINK})$"
NO = rf"(?i)^(false|f|no|n|falsch|faux|{AGAINST_A_LINK})$"

# Names of columns, as `name_key` spells them.
ROW_NUMBERS = {"", "id", "idx", "index", "edgeid", "linkid", "row", "rowid", "suid", "unnamed0"}
TYPES = {"type", "edgetype", "relation", "relationtype", "rel", "interaction", "predicate", "kind"}
RELATIONS = {
    *TYPES,
    *("linktype", "reltype", "etype", "relationship", "relationshiptype", "relationid", "metaedge"),
    *("event", "eventtype", "action", "actiontype", "interactiontype", "activity", "verb", "key"),
    *("behavior", "behaviour", "behaviortype", "behaviourtype"),
}
TIMES = {"time", "timestamp", "ts", "date", "datetime"}
LIKE_A_TIME = (
    r"\w*(time|timestamp|date)|(created|updated|sent)(at|on|utc)?"
    r"|when|t|hour|day|week|month|year|step|period|snapshot"
)
DATE_OF_A_NODE = (  # anywhere in a name
    r"birth|born|^dob$|death|died|expir|valid(until|to|thru)|deadline|^due|duedate|release|founded"
    r"|regist(ered|ration)|signup|membersince|accountcreat|usercreat"
)
RATINGS = {"rating", "sign", "trust", "vote", "polarity", "sentiment", "feedback"}
WEIGHTS = {"weight", "score", "value", "count", *RATINGS}
LABELS = {
    *("label", "labels", "y", "class", "groundtruth", "truth", "outcome", "positive", "ispositive"),
    *("link", "islink", "haslink", "linked", "edge", "isedge", "hasedge", "edgelabel", "linklabel"),
    *("exists", "connected", "interacts", "interaction", "clicked", "liked", "friends", "isfriend"),
}
NODE_KEYS = {"id", "node", "nodeid", "vertex", "key", "name"}
TITLES = ("title", "name", "label", "displayname", "fullname", "screenname", "symbol")
CODES = r"(zip|zipcode|postcode|postalcode|code|id|class|category|type|group|cluster)$"
# Measures of the whole graph, as Gephi, Cytoscape and networkx call them. They know held-out links.
FROM_THE_LINKS = (
    r"(weighted)?(in|out)?degree|modularityclass|\w*centrality|betweenn?ess|clos\w*ness|pageranks?"
    r"|eccentricity|clustering(coefficient)?|triangles|componentnumber|strongcompnum|authority|hub"
)

# What tells the two ends' names apart, as in source_id and target_id, or protein1 and protein2.
_ROLES = [
    *(("source", "target"), ("src", "dst"), ("source", "destination"), ("src", "dest")),
    *(("from", "to"), ("head", "tail"), ("start", "end"), ("sender", "receiver")),
]
_WHOLE_NAMES = [
    *(("u", "v"), ("i", "j"), ("user", "item"), ("userid", "itemid"), ("u", "i")),
    *(("caller", "callee"), ("follower", "followee"), ("citing", "cited"), ("rater", "ratee")),
    *(("subject", "object"), ("sender", "recipient"), ("origin", "destination")),
]
_ENDINGS = [("1", "2"), ("a", "b"), ("0", "1")]
_NODE_WORDS = "node|id|vertex|protein|gene|interactor|symbol|name|user|drug|author|item|entity"
_CYTOSCAPE = ("sharedname", "name")  # its edge table has only "A (interaction) B"

# Words of one group can name one kind of node; words of two groups cannot.
_KINDS = [
    "user|uid|customer|client|member|student|author|actor|buyer|viewer|reader|person|player|friend"
    "|patient|visitor|listener|reviewer|employee",
    "item|iid|product|sku|asin|movie|film|book|isbn|song|track|album|game|app|video|course|article"
    "|paper|page|post|business|venue|restaurant|recipe|anime|job|news",
    "gene|protein|enzyme",
    "drug|compound|chemical",
    "disease|phenotype|symptom",
    "tag|topic|category|genre|keyword|skill",
    "group|team|club|event|project|company",
    "order|basket|session|invoice",
    "artist",
]
_USERS = 0  # the place of their group in _KINDS
_ITEMS = 1


def plain_name(name: str) -> str:
    """Remove the type that RecBole writes after a column's name, as in `user_id:token`."""
    return re.sub(r":(token|float)(_seq)?$", "", name)


def name_key(name: str) -> str:
    """Reduce a column's plain name to its small letters and digits: `User ID` becomes `userid`."""
    return "".join(filter(str.isalnum, plain_name(name).lower()))


def last_word(name: str) -> str:
    """Find the last word of a name such as `zip_code` or `orderId`, in small letters."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", plain_name(name))
    return str(words[-1].lower()) if words else ""


def names_an_id(name: str) -> bool:
    """Say whether a column's name, such as `order_id` or `phone`, shows that it holds ids."""
    is_code = last_word(name) in ("id", "no", "number", "code", "key", "phone", "hash")
    return is_code or kind_of_node(name) is not None


def kind_of_node(name: str) -> int | None:
    """Number the kind of thing that a column such as `movie_id` names. None if it is unknown.

    Names for one kind, such as `user` and `customer_id`, get the same number.
    """
    key = name_key(name)
    for kind, words in enumerate(_KINDS):
        if re.fullmatch(f"({words})s?(id|no|idx|name)?", key):
            return kind
    return None


def find_user_and_item(names: Sequence[str]) -> tuple[int, int] | None:
    """Find the one user and the one item among three or more columns that name kinds of node.

    In a log of `session_id`, `user_id` and `product_id`, the links join the last two.
    """
    kinds = [kind_of_node(name) for name in names]
    named_kinds = [kind for kind in kinds if kind is not None]
    if len(named_kinds) < 3 or kinds.count(_USERS) != 1 or kinds.count(_ITEMS) != 1:
        return None
    return kinds.index(_USERS), kinds.index(_ITEMS)


def name_two_kinds(names: Sequence[str]) -> bool:
    """Say whether two columns' names are those of different kinds of node."""
    kinds = {kind_of_node(name) for name in names}
    return len(kinds) == 2 and None not in kinds


def find_named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Find the two columns with the most usual pair of names for a link's source and target.

    In Cytoscape's edge table one column holds both ends, and is then given twice.
    """
    keys = [name_key(name) for name in names]
    for source_pattern, replacement in _source_to_target_rewrites():
        for column, key in enumerate(keys):
            target_key = re.sub(source_pattern, replacement, key)
            if target_key != key and target_key in keys:
                return column, keys.index(target_key)
    if "interaction" in keys and "selected" in keys:
        for key in _CYTOSCAPE:
            if key in keys:
                return keys.index(key), keys.index(key)
    return None


def _source_to_target_rewrites() -> list[tuple[str, str]]:
    """List the regex substitutions that turn a source column's name into its target column's.

    The most usual come first.
    """
    whole_names = [(f"^{source}$", target) for source, target in _ROLES + _WHOLE_NAMES]
    role_first = [(f"^{source}(?=.*({_NODE_WORDS}))", target) for source, target in _ROLES]
    role_last = [(f"({_NODE_WORDS}){source}$", rf"\g<1>{target}") for source, target in _ROLES]
    # BioGRID has several pairs; people know its symbols, not its database numbers.
    biogrid_symbols = ("^(officialsymbolinteractor)a$", r"\g<1>b")
    numbered = [
        (f"({_NODE_WORDS}|^v|^col|^column){source}$", rf"\g<1>{target}")
        for source, target in _ENDINGS
    ]
    return [*whole_names, *role_first, *role_last, biogrid_symbols, *numbered]
