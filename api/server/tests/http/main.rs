//! The routes, over real HTTP on a real store.

mod delivery;
mod durability;
mod harness;
mod objects;
mod refusals;
mod rules;
mod tap;
