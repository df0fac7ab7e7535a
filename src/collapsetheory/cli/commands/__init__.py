"""One module for each subcommand, with the two functions of `collapsetheory.cli.Command`."""
