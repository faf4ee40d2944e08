"""`wakeduel arena`: a durable arena from the shell."""
