"""Where the stages meet, for each command: config → prices → returns → estimates → files."""
