"""The pages: the map at `/`, and the API's manual at `/docs`."""
