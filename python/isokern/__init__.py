"""Is this kernel right, and is it really faster?

    report = isokern.compare(reference, {"mine": my_kernel}, inputs)
    isokern.assert_matches(my_kernel, reference, inputs)
    isokern.results("isokern.db", "nightly")

The `isokern` command does all the gating, timing and statistics. `bridge` is what it starts in turn, to reach
Triton, cuTile and PyTorch.
"""

from .api import assert_matches, compare, results
from .installation import Error
from .report import Report, Result
from .service import close

__all__ = ["Error", "Report", "Result", "assert_matches", "close", "compare", "results"]
