"""Running a pod's containers for real, under bubblewrap."""
