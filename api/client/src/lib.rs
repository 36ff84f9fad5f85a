//! A typed client for wakegraph.
