//! Questions about objects, edges and rules. None of them changes anything.

mod edges;
mod objects;
mod page;
mod rules;

pub use edges::Walk;
pub use objects::{Located, ObjectFilter};
pub use page::Page;
