"""Who the owner is, for each connection, and how their phone becomes one."""
