//! A real service against a scripted API server, for what a real one cannot easily be made to do.

mod binding;
mod clusters;
mod discovery;
mod harness;
mod mock;
mod nudging;
mod tls;
mod transport;
mod watching;
