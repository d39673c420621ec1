"""A throwaway clinic of invented patients."""
