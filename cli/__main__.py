from inkbus.cli.main import main

main()
