//! The least that a Rust program can take to start and stop.

fn main() {}
