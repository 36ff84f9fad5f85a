//! The client against servers that misbehave. `api/cli/tests/workers` has it against the real one.

mod connecting;
mod mock;
mod tls;
mod worker;
