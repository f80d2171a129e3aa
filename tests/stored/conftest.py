# Our own pytest plugin would run the stored scenarios, and some of them fail on purpose.
collect_ignore_glob = ["v[0-9]*"]
