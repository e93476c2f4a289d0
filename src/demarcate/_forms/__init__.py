"""The few kinds of model that the engines know, and the views that they are seen through."""
