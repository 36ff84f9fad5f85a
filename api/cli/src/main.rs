//! The `wakegraph` program.

fn main() {}
