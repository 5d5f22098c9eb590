"""A command that refuses an option given twice, where Click would silently keep the last."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from lpcli.errors import InputError


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # which is on for shell completion
            *_, given = self.make_parser(ctx).parse_args(args=list(args))
            for option, count in Counter[Any](given).items():
                repeatable = option.multiple or (_is_flag(option) and not option.secondary_opts)
                if count > 1 and not repeatable:
                    names = " or ".join([option.opts[0], *option.secondary_opts])
                    raise InputError(f"{names} is given {count} times, but takes one value.")
        return super().parse_args(ctx, args)


def _is_flag(option: Any) -> bool:
    return bool(getattr(option, "is_flag", False))
