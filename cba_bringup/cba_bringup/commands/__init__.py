"""One module for each subcommand of cba."""
