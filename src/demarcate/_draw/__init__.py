"""What a picture shows, and its rendering with Matplotlib."""
