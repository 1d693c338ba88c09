from etlantic.cli import main

raise SystemExit(main())
