from jaxrl_agents.cli.main import main

main()
