from neutronctl.main import main

main()
