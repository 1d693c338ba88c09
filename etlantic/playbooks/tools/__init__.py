"""The tools that come with ETLantic. Each imports its libraries only when a task runs."""
