from air.imaging import read_scans, read_space, write_slices

__all__ = ["read_scans", "read_space", "write_slices"]
