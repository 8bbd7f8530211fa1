from writebench_dagster.cli.main import main

main()
