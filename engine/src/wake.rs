//! Whom a change wakes: reaches, propagation, and the kinds that controllers need.

pub(crate) mod fan_out;
pub(crate) mod gap;
pub(crate) mod needs;
pub(crate) mod propagate;
pub(crate) mod reach;
