"""A regular package, so that no installed package named `tools` takes precedence."""
