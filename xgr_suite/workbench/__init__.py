"""`xgr-suite ui`: a REST API over the project folder, and a page that uses it."""
