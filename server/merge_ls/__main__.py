import sys

from merge_ls.cli.main import main

sys.exit(main())
