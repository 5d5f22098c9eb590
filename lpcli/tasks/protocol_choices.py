"""From a dataset's default protocol and a user's choices to the protocol of a run."""

from typing import Any, TypeAlias

from lpcli.errors import InputError, refuse_options
from lpcli.tasks.protocol import HARD_NEGATIVES_PER_LINK, Protocol, ProtocolChoices

Fields: TypeAlias = dict[str, Any]

_EARLIER_PARTNERS_PER_EVENT = 100
_TIME_CHOICES = {"repeats", "update", "horizon"}
_CHOICES_TAKEN_AS_THEY_ARE = {"split", "input_graph", "keep_connected", "metric", "test_sources"}


def chosen_protocol(
    default: Protocol, asked: ProtocolChoices, name: str, has_published_hard: bool, takes_time: bool
) -> Protocol:
    """Apply a user's choices to a dataset's default protocol, and return the protocol of the run.

    A choice that does not fit the dataset `name` raises an InputError.

    Args:
        has_published_hard: Whether hard negatives have been published for the dataset.
        takes_time: Whether --time and --no-time apply to it, so that a message may suggest them.
    """
    _check_time_choices(default, asked, name, takes_time)
    _check_relation_choices(default, asked, name)
    _check_labelled_negatives(default, asked)
    fields = default.model_dump()
    fields["target_relations"] = asked.target_relation or default.target_relations
    fields |= asked.model_dump(include=_TIME_CHOICES, exclude_none=True)
    if asked.hold_out == "nodes":
        _check_nodes_can_be_held_out(default, name, takes_time)
        fields |= {"newcomers": True, "input_graph": "train+valid"}
    fields |= _fields_for_negatives(fields, asked, has_published_hard)

    changes = asked.model_dump(include=_CHOICES_TAKEN_AS_THEY_ARE)
    changes["negatives_per_link"] = asked.negative_ratio
    fields |= {key: value for key, value in changes.items() if value}

    has_own_negatives = fields["events"] or fields["newcomers"] or fields["typed"]
    shares_random_negatives = fields["negatives"] == "random" and not has_own_negatives
    fields["match_on_input"] = (
        shares_random_negatives and fields["match_unseen"] and fields["input_graph"] != "train"
    )
    protocol = Protocol.parse(fields, name)
    _refuse_choices_without_effect(default, asked, protocol, name)
    return protocol


def _check_time_choices(
    default: Protocol, asked: ProtocolChoices, name: str, takes_time: bool
) -> None:
    """Raise an InputError if --repeats, --update or --horizon does not fit the dataset."""
    need_times = _TIME_CHOICES - {"repeats"} if default.random_rows else _TIME_CHOICES
    given = [key for key, value in asked.model_dump(include=need_times).items() if value]
    if given and (default.random_rows or not default.events):
        if takes_time:
            raise InputError(
                f"--{given[0]} needs times. If {name} has them, name their column with --time."
            )
        raise InputError(f"--{given[0]} needs times, and {name} is read without any.")
    if asked.horizon and default.is_official:
        refuse_options(["horizon"], "a given split, whose files set the test period")
    if asked.horizon and asked.split:
        raise InputError("give --horizon or --split, not both: each sets the test period.")


def _check_relation_choices(default: Protocol, asked: ProtocolChoices, name: str) -> None:
    """Raise an InputError for a choice that needs relations, or that does not go with them."""
    if not default.typed:
        if asked.target_relation:
            raise InputError(
                f"--target-relation needs typed links. If {name} has them, name their column with "
                "--relation."
            )
        return
    if asked.negatives not in (None, "all", "random"):
        raise InputError(
            f"--negatives {asked.negatives} does not work with typed links. Give --negatives all "
            "or random, or merge the types with --no-relation."
        )
    if asked.keep_connected:
        refuse_options(["keep_connected"], "typed links")


def _check_labelled_negatives(default: Protocol, asked: ProtocolChoices) -> None:
    """Raise an InputError unless labelled negatives, if they are asked for, can be split."""
    if asked.negatives != "labelled":
        return
    if default.min_weight is None:
        raise InputError(
            "--negatives labelled needs one file of your own, with --weight and --min-weight. Its "
            "rows under that weight are the negatives."
        )
    others = asked.model_dump(include={"repeats", "update", "negative_ratio"})
    refuse_options([key for key, value in others.items() if value], "labelled negatives")


def _check_nodes_can_be_held_out(default: Protocol, name: str, takes_time: bool) -> None:
    """Raise an InputError unless the dataset is split at random, as --hold-out nodes needs."""
    if default.split_rule.num_splits:
        advice = " Give --no-time as well." if default.events and takes_time else ""
        if default.random_rows:
            advice = " Leave out --repeats."
        raise InputError(f"--hold-out nodes needs a random split, which {name} lacks.{advice}")


def _refuse_choices_without_effect(
    default: Protocol, asked: ProtocolChoices, protocol: Protocol, name: str
) -> None:
    """Raise an InputError for a choice that the resulting protocol could not honour."""
    if protocol.is_official != default.is_official:
        raise InputError(f"{name} cannot be split in that way; its own split is {default.split}.")
    if asked.negative_ratio and protocol.negatives in ("supplied", "published-hard"):
        refuse_options(["negative_ratio"], f"{name}, which comes with its own negatives")
    if asked.negative_ratio and protocol.negatives in ("reversed", "all"):
        refuse_options(["negative_ratio"], f"{protocol.negatives} negatives")
    if asked.keep_connected and (protocol.split_rule.num_splits or protocol.newcomers):
        refuse_options(["keep_connected"], "a given split, or a split by time or by node")
    if asked.input_graph == "train" and (protocol.update or protocol.newcomers):
        refuse_options(["train_as_input"], "a stream (--update) or to --hold-out nodes")
    if protocol.test_sources and protocol.negatives != "all":
        raise InputError("--test-sources needs --negatives all.")


def _fields_for_negatives(
    fields: Fields, asked: ProtocolChoices, has_published_hard: bool
) -> Fields:
    """Return the protocol fields that change with the kind of negatives, such as the metric.

    Args:
        fields: The protocol as it stands before the negatives are chosen.
    """
    ranks_all = fields["negatives"] == "all"
    default_kind = "all" if ranks_all or fields["newcomers"] else "random"
    kind = asked.negatives or default_kind
    if fields["newcomers"] and kind not in ("all", "random"):
        raise InputError(
            f"--negatives {kind} does not work with --hold-out nodes. Give --negatives all or "
            "random."
        )

    match kind:
        case "all":
            if ranks_all and not asked.negatives and asked.repeats is None:
                return {}  # the dataset keeps its own metric
            metric = "mrr" if fields["repeats"] or fields["typed"] else "recall@20"
            return {"negatives": "all", "negatives_per_link": None, "metric": metric}
        case "random":
            if not ranks_all:
                return {}  # "random" is the dataset's ordinary kind, which may be supplied
            return {
                "negatives": "random",
                "negatives_per_link": 1,
                "metric": "auc",
                "test_sources": None,
            }
        case "reversed":
            if not fields["directed"]:
                raise InputError(
                    "--negatives reversed needs --directed, and a graph with one kind of node."
                )
            return {
                "negatives": "reversed",
                "negatives_per_link": 1,
                "metric": "auc",
                "match_unseen": False,
                "test_sources": None,
            }
        case "labelled":
            return {
                "negatives": "labelled",
                "negatives_per_link": None,
                "metric": "auc",
                "match_unseen": False,
            }
        case _:
            is_published = kind == "hard" and has_published_hard
            count = _EARLIER_PARTNERS_PER_EVENT if fields["repeats"] else HARD_NEGATIVES_PER_LINK
            return {
                "negatives": "published-hard" if is_published else "generated-hard",
                "negatives_per_link": count,
                "metric": "mrr",
                "matched_hard": not is_published,
                "match_unseen": False,
                "test_sources": None,
            }
