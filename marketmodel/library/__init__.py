"""The calls for data already in frames. They take the same road as the job."""
