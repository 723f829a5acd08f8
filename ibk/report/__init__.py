"""Results for people and programs. A view turns a result into sections, and a renderer draws sections."""
