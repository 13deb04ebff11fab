"""A checkout runs its own code, installed or not. pip cannot install it beside a lock file."""

import os
import sys
from pathlib import Path

if (source := Path(__file__).parents[2] / "src").is_dir():
    sys.path.insert(0, str(source))
    paths = str(source), os.getenv("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
