"""Clinical rules as pure functions. They import nothing else of Solewatch."""
