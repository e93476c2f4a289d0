"""The nearest point of another class, by the best method that the model's form allows."""
