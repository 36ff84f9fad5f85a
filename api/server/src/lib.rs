//! wakegraph's write path and HTTP routes.
