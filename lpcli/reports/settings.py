"""The appendix of a table: each row's settings and search space, and its searches' winners."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from lpcli.experiments.suites.suite import spell_value
from lpcli.models.space import Range
from lpcli.reports.anonymity import PathRemover
from lpcli.reports.entries import Entry
from lpcli.reports.names import model_title
from lpcli.reports.search_spaces import Values, searched_space
from lpcli.reports.table import Cell, Figure, Line, Table
from lpcli.runs.records import Tuning
from lpcli.wording import in_prose

_SEARCHED = "searched"

Row = dict[str, Entry]  # a row's entries that have runs, by their benchmark's title


def settings_tables(tables: list[Table]) -> list[Table]:
    """Tabulate the settings of each table's rows, and then the winners of each row's searches."""
    paths = PathRemover(tables)
    appendix = []
    for table in map(paths.from_table, tables):
        rows: dict[str, Row] = defaultdict(dict)
        for title, entries in table.entries.items():
            for entry in entries:
                if entry.runs:
                    rows[entry.row][title] = entry
        if rows:
            appendix.append(_settings_table(table, rows, paths))
            appendix += [_winners_table(table, own, paths) for own in _sharing_searches(rows)]
    return appendix


def _settings_table(table: Table, rows: dict[str, Row], paths: PathRemover) -> Table:
    """List one setting to a line, with a column for each dataset unless they all agree."""
    texts = {label: _texts_by_setting(row) for label, row in rows.items()}
    spaces = {label: _spaces_by_setting(row) for label, row in rows.items()}
    by_dataset = any(len(set(own.values())) > 1 for row in texts.values() for own in row.values())
    titles = [title for title in table.entries if any(title in row for row in rows.values())]
    has_spaces = any(spaces.values())

    lines = []
    for label in rows:
        for number, (key, by_title) in enumerate(texts[label].items()):
            shown = [next(iter(by_title.values()))]
            if by_dataset:
                shown = [by_title.get(title, "") for title in titles]
            if has_spaces:
                shown.append(spaces[label].get(key, ""))
            stubs = ["" if number else label, key]
            lines.append(_line(stubs, shown, paths))

    caption = ["The settings have the names that lpcli gives them."]
    if has_spaces:
        caption.append("A searched setting was chosen on validation.")
    name = f"{table.name}-settings"
    return Table(
        name=name,
        title=f"Settings: {table.title}",
        stub_headers=["Model", "Setting"],
        headers=[*(titles if by_dataset else ["Value"]), *(["Search space"] if has_spaces else [])],
        lines=lines,
        caption=caption,
        latex_labels=table.latex_labels,
        figures=[_settings_figure(name, entry) for row in rows.values() for entry in row.values()],
    )


def _open_space(entry: Entry) -> dict[str, Values | None]:
    """Give the part of an entry's search space that its variant, if it is one, leaves open."""
    overrides = entry.tuning.overrides if entry.tuning else {}
    return {key: values for key, values in searched_space(entry).items() if key not in overrides}


def _fixed_settings(entry: Entry) -> dict[str, Any]:
    """Give the settings of an entry's runs that no search has chosen."""
    space = _open_space(entry)
    return {key: value for key, value in entry.settings.items() if key not in space}


def _texts_by_setting(row: Row) -> dict[str, dict[str, str]]:
    """Spell a row's model and each of its settings, on each dataset."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for title, entry in row.items():
        texts["(model)"][title] = entry.setup.model
        fixed = _fixed_settings(entry)
        for key in entry.runs[0].spec.setup.settings:
            texts[key][title] = spell_value(fixed[key]) if key in fixed else _SEARCHED
    return texts


def _spaces_by_setting(row: Row) -> dict[str, str]:
    """Spell the values that a row's searches could give each setting."""
    return {
        key: _spell_values(values)
        for entry in row.values()
        for key, values in _open_space(entry).items()
    }


def _spell_values(values: Values | None) -> str:
    """Write a setting's range, or its list of values, for a cell."""
    if values is None:
        return "not recorded"
    if isinstance(values, Range | str):
        return str(values)
    return ", ".join(map(spell_value, values))


def _line(stubs: list[str], texts: list[str], paths: PathRemover) -> Line:
    """Make a line whose cells hold these texts, without any folders."""
    cells = [Cell(paths.from_text(text), "muted" if text == _SEARCHED else None) for text in texts]
    return Line(stubs, cells)


def _settings_figure(table_name: str, entry: Entry) -> Figure:
    """Give an entry's fixed settings, and any search's budget and space, as data."""
    tuning = None
    if entry.tuning:
        space = {
            key: vars(values) if isinstance(values, Range) else values
            for key, values in _open_space(entry).items()
        }
        budget = entry.tuning.budget.model_dump()
        tuning = {"budget": budget, "space": space, "overrides": entry.tuning.overrides}
    return _figure(table_name, entry, _fixed_settings(entry), tuning)


def _figure(
    table_name: str, entry: Entry, settings: dict[str, Any], tuning: dict[str, Any] | None
) -> Figure:
    """Make a figure that holds some settings of an entry, and no number."""
    return Figure(
        table=table_name,
        model=entry.setup.model,
        label=entry.row,
        dataset=entry.benchmark.dataset,
        metric="settings",
        status=entry.status,
        fingerprint=entry.benchmark.fingerprint,
        protocol=entry.benchmark.protocol.model_dump(mode="json"),
        settings=settings,
        tuning=tuning,
    )


def _won_searches(entry: Entry) -> list[Tuning]:
    """List the searches behind an entry that have a winner."""
    return [search for search in entry.tuning.searches if search.winner] if entry.tuning else []


def _sharing_searches(rows: dict[str, Row]) -> list[list[Row]]:
    """Group the tuned rows by their searches, which a model shares with its variants."""
    groups = defaultdict(list)
    for row in rows.values():
        searches = tuple(
            (title, search.search, search.budget, search.split_seed)
            for title, entry in row.items()
            if searched_space(entry)
            for search in _won_searches(entry)
        )
        if searches:
            groups[searches].append(row)
    return list(groups.values())


def _winners_table(table: Table, rows: list[Row], paths: PathRemover) -> Table:
    """List the settings that won on each split of each dataset, for rows that share searches."""
    firsts = [next(iter(row.values())) for row in rows]
    variants = [entry.row for entry in firsts if entry.tuning and entry.tuning.overrides]
    owner = in_prose(entry.row for entry in firsts if entry.row not in variants)
    owner = owner or model_title(firsts[0].setup.model).rpartition(":")[2]
    keys = list({key: None for entry in rows[0].values() for key in searched_space(entry)})

    name = f"{table.name}-winners"
    lines = []
    figures = []
    for title, entry in rows[0].items():
        for number, search in enumerate(_won_searches(entry)):
            chosen = {key: search.setup.settings[key] for key in searched_space(entry)}
            texts = [spell_value(chosen[key]) if key in chosen else "" for key in keys]
            split = "all" if search.split_seed is None else str(search.split_seed)
            stubs = ["" if number else title, split]
            lines.append(_line(stubs, texts, paths))
            figure = _figure(name, entry, chosen, {"split_seed": search.split_seed})
            figures.append(replace(figure, label=owner))

    caption = ["The settings of the trial with the best validation score in each search."]
    if variants:
        caption.append(f"For {in_prose(variants)}, the variant's own settings replace these.")
    title = f"Winners for {owner}: {table.title}"
    return Table(name, title, ["Dataset", "Split"], keys, lines, caption, figures)
