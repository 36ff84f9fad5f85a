//! A typed client for wakegraph.
//!
//! ```no_run
//! use futures_util::TryStreamExt;
//! use wakegraph_client::Client;
//! use wakegraph_client::protocol::{Frame, Outcome, ReconcileResult};
//!
//! # async fn work() -> Result<(), wakegraph_client::Error> {
//! let client = Client::new("http://127.0.0.1:7420")?;
//! let mut frames = client.subscribe("ipam", "default", 1).await?;
//! while let Some(frame) = frames.try_next().await? {
//!     if let Frame::Reconcile(request) = frame {
//!         println!("reconcile {}", request.object);
//!         client.results("ipam", &[ReconcileResult::new(request.id, Outcome::Done)]).await?;
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! No call is retried. [`Error::is_transient`] says when resending may help.

mod client;
mod delivery;
mod error;
mod events;
mod graph;
mod rules;
mod subscription;

pub use client::Client;
pub use error::Error;
pub use graph::{ObjectFilter, Walk};
pub use subscription::Subscription;
pub use wakegraph_protocol as protocol;
