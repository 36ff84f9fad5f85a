//! What the engine does for watched clusters: needs, positions and nudges.

mod needs;
mod nudges;
mod positions;
mod rig;
