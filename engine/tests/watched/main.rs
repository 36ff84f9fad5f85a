//! What the engine does for watched clusters: needs, positions, nudges and the status cache.

mod audit;
mod cache;
mod effort;
mod gaps;
mod late;
mod needs;
mod nudges;
mod positions;
mod restarts;
mod rig;
mod sets;
