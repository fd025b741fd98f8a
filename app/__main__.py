from priorcheck.cli import main

main()
