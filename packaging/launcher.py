"""The bundle's entry point."""

import multiprocessing

from tracklens.cli.main import main

if __name__ == "__main__":
    multiprocessing.freeze_support()  # Worker processes start this same program.
    main()
