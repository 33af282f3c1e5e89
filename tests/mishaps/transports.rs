//! Clients and servers that stall or send odd input.
