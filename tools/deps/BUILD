# BUILD files and repository rules for what WORKSPACE names.
