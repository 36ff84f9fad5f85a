//! wakegraph's durable records.
