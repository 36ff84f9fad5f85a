//! The client against servers that misbehave. `api/cli/tests/workers` has it against the real one.

mod connecting;
#[cfg(feature = "kube")]
mod fallback;
mod mock;
mod tls;
mod worker;
