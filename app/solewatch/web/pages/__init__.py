"""The routes under /app. Each reads a form, calls a service and shows a template."""
