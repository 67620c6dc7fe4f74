"""Small controllers round the session. Each owns one job and offers its rows for the action table."""
