//! The `wakegraph` program: arguments, wiring and output.

mod bundle;
mod commands;
mod kinds;
mod output;
mod resend;
mod rule_files;
mod running;
mod store;
mod table;
mod target;
mod watching;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    match commands::Arguments::read().run().await {
        Ok(code) => code,
        Err(error) => output::fail(&error),
    }
}
