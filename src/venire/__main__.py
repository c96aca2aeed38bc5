from venire.cli import main

main()
