"""People correct the machine: outlines, scales, grades, and where a scan is filed."""
