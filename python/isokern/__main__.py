from .installation import main

main()
