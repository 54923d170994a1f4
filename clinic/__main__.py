import sys

from clinic.cli import start

sys.exit(start())
