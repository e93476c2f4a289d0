"""What a picture shows and says, decided once for Matplotlib and for Bokeh."""
