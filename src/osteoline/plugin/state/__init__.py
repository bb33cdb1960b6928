"""What lies behind the widgets: the open studies, their history, and keeping them safe."""
