"""The course beside the playground: its lessons, questions and progress."""
