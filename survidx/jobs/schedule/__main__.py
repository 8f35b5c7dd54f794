"""What cron runs for `schedule --watch`: a pid file, and then a command's words. Users' crontabs name this module."""

import sys
from pathlib import Path

from survidx.errors import SurvidxError
from survidx.jobs.schedule.single import run_unless_running

try:
    run_unless_running(Path(sys.argv[1]), sys.argv[2:])
except SurvidxError as error:
    sys.exit(f"survidx: {error}")
