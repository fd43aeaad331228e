"""`python -m disputa`, for where the command is not on the PATH."""

from disputa.cli.main import main

main()
