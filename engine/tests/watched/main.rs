//! What the engine does for watched clusters: needs, positions, nudges and the recall.

mod audit;
mod gaps;
mod needs;
mod nudges;
mod positions;
mod recall;
mod rig;
