"""What the rules ask: each job's files and resources, and what a run says of failed fits."""
