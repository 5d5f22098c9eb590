"""What the fork server of `stack` imports. Only such a server may import this module.

LightGBM imports scikit-learn and pandas if it can, for interfaces that `stack` never uses. That
would take longer than all the other imports of a worker together.
"""

import importlib
import sys

_OPTIONAL = [name for name in ("sklearn", "pandas") if name not in sys.modules]

sys.modules.update(dict.fromkeys(_OPTIONAL))  # type: ignore[arg-type]  # None makes an import fail
try:
    importlib.import_module("lpcli.models.boosted.boosting")
finally:
    for name in _OPTIONAL:
        del sys.modules[name]
importlib.import_module("lpcli.models.boosted.stack")
