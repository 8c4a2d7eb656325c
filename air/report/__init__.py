"""Figures and the HTML page. Nothing is imported here, so that a job loads only the figures that it draws."""
