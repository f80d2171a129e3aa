from xgr_suite.cli import main

main()
