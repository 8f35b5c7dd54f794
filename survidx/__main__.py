from survidx.cli import main

main()
