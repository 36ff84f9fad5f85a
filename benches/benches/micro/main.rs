//! criterion benchmarks of each step of the write path.

mod graph;
mod prepare;
mod propagation;
mod queue;
mod store;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SEED: u64 = 1;

/// A build without optimisations only shows that the benchmarks run, so it keeps them small.
fn size(full: usize) -> usize {
    if cfg!(debug_assertions) { full.min(200) } else { full }
}

fn main() {
    let mut criterion = criterion::Criterion::default().configure_from_args();
    prepare::parsing(&mut criterion);
    prepare::rules(&mut criterion);
    prepare::watching(&mut criterion);
    propagation::fan_out(&mut criterion);
    propagation::three_hops(&mut criterion);
    propagation::selectors(&mut criterion);
    queue::queue(&mut criterion);
    store::commits(&mut criterion);
    store::start_up(&mut criterion);
    criterion.final_summary();
}
