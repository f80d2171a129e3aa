"""Building and reviewing agent suites: playground, drafts, inspection and interchange."""
