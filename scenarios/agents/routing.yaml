# Names the agent for a sheet. Without this file: xgr-suite run routing.csv --agent example
agent: example
conversations: routing.csv
