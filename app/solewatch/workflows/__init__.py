"""What people do with the records. The API, the pages and the worker all call these."""
